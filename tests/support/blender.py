"""Small Blender scenes for tests, and the command line in a process of its own."""

import signal
import subprocess
import sys

import bmesh
import bpy
import numpy as np
from mathutils import Vector

DOWN = (0.0, 0.0, -1.0)
WITHOUT_BPY = "import sys; sys.modules['bpy'] = None"  # importing it then fails

_MAIN = "import sys; from raylens.addon.cli import main; sys.exit(main())"


def add(name, data=None, location=(0, 0, 0), *, collection=None, **properties):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    (collection or bpy.context.scene.collection).objects.link(obj)
    return assign(obj, **properties)


def assign(owner, **properties):
    for name, value in properties.items():
        setattr(owner, name, value)
    return owner


def primitive(kind, **shape):
    """A mesh from `bmesh.ops.create_<kind>`."""
    mesh, builder = bpy.data.meshes.new(kind), bmesh.new()
    builder.loops.layers.uv.new("UVMap")
    getattr(bmesh.ops, f"create_{kind}")(builder, calc_uvs=True, **shape)
    builder.to_mesh(mesh)
    builder.free()
    return mesh


def mesh_of(vertices, faces=()):
    mesh = bpy.data.meshes.new("Mesh")
    mesh.from_pydata(np.asarray(vertices, float).tolist(), [], faces)
    return mesh


def cube(name="Cube", location=(0, 0, 0), size=2, **properties):
    return add(name, primitive("cube", size=size), location, **properties)


def sphere(name="Sphere", location=(0, 0, 0), radius=1, subdivisions=2, **properties):
    mesh = primitive("icosphere", radius=radius, subdivisions=subdivisions)
    return add(name, mesh, location, **properties)


def grid(name="Grid", location=(0, 0, 0), size=1, cuts=1, **properties):
    """A square from -size to size."""
    mesh = primitive("grid", size=size, x_segments=cuts, y_segments=cuts)
    return add(name, mesh, location, **properties)


def collection(name, *, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    return made


def set_apart(*objects, **layer_settings):
    """Move objects to a collection of their own, and return its entry in the view layer."""
    apart = collection("Apart")
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        apart.objects.link(obj)
    return assign(bpy.context.view_layer.layer_collection.children[apart.name], **layer_settings)


def instancer(name, source, location=(0, 0, 0), **properties):
    """An empty that instances a collection."""
    return add(
        name, None, location, instance_type="COLLECTION", instance_collection=source, **properties
    )


def aim(obj, target=(0, 0, 0)):
    obj.rotation_euler = (obj.location - Vector(target)).to_track_quat("Z", "Y").to_euler()
    return obj


def camera(location=(7, -7, 5), target=(0, 0, 0), **settings):
    obj = add("Camera", assign(bpy.data.cameras.new("Camera"), **settings), location)
    bpy.context.scene.camera = obj
    return aim(obj, target)


def light(kind="POINT", location=(0, 0, 5), target=(0, 0, 0), name="Light", **settings):
    return aim(add(name, assign(bpy.data.lights.new(name, kind), **settings), location), target)


def material(name, **principled_inputs):
    made = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    for key, value in principled_inputs.items():
        made.node_tree.nodes["Principled BSDF"].inputs[key].default_value = value
    return made


def keyframes(owner, path, values):
    """Key `values`, a dict by frame."""
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


class Nodes:
    """A Geometry Nodes modifier. `nodes("MeshCube", Size=...)` adds a node and sets its inputs."""

    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        self.input = self.tree.nodes.new("NodeGroupInput").outputs[0]
        self._end = self.tree.nodes.new("NodeGroupOutput")
        obj.modifiers.new("Nodes", "NODES").node_group = self.tree

    def __call__(self, kind, output=0, **inputs):
        node = self.tree.nodes.new(f"GeometryNode{kind}")
        for name, value in inputs.items():
            socket = node.inputs[name.replace("_", " ")]
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node.outputs[output]

    def object(self, obj):
        return self("ObjectInfo", "Geometry", Object=obj, As_Instance=True)

    def output(self, socket):
        self.tree.links.new(socket, self._end.inputs[0])


def scatter(name, points, source=None, location=(0, 0, 0)):
    """Geometry Nodes instances of an object, or of an anonymous unit cube, on points."""
    host = add(name, mesh_of(points), location)
    nodes = Nodes(host)
    shape = nodes.object(source) if source else nodes("MeshCube")
    nodes.output(nodes("InstanceOnPoints", Points=nodes.input, Instance=shape))
    return host


def enter_edit_mode(obj):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")


def save(path, **options):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, **options)
    return path


def read_image(path):
    """(height, width, 4) floats, top row first."""
    image = bpy.data.images.load(str(path))
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    width, height = image.size
    bpy.data.images.remove(image)
    return pixels.reshape(height, width, 4)[::-1]


def run_python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def run_raylens(*arguments, first="", **options):
    return run_python(f"{first}\n{_MAIN}", *arguments, **options)


def interrupt_raylens(*arguments):
    """Press Ctrl-C at the first line of progress. Returns the rest of stderr, and the status."""
    listens = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{listens}\n{_MAIN}", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        return process.stderr.read(), process.wait()


def installed_handlers():
    """Every function of RayLens in one of Blender's handler lists."""
    lists = [each for each in bpy.app.handlers if isinstance(each, list)]
    return [function for each in lists for function in each if "raylens" in function.__module__]


def count_near(pixels, color, tolerance=30):
    """How many pixels, from 0 to 255, have about this sRGB colour, given from 0 to 1."""
    return int((abs(pixels - 255 * np.array(color)).max(axis=-1) < tolerance).sum())
