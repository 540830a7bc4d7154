"""A short cut for large batches whose rays share a point or a direction: cameras, lidar, suns.

Seen from that point each ray is a dot, so projecting the triangles finds the few that a ray might
hit, with no tree to descend. Those pairs go to the same triangle test as in traversal, so the hits
are the same to the bit. A query that counts its tests always traverses.
"""
