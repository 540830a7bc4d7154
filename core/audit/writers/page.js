// A click on a heading sorts its table: numbers from the largest, and names from A.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const isText = heading.classList.contains("left");
    const was = heading.getAttribute("aria-sort");
    const rising = was ? was === "descending" : isText;
    const value = (row) => {
      const cell = row.cells[heading.cellIndex];
      return cell.dataset.value ?? cell.textContent;
    };
    const collator = new Intl.Collator(undefined, { numeric: true });
    const compare = isText ? collator.compare : (a, b) => a - b;
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(value(a), value(b)) * (rising ? 1 : -1));
    table.tBodies[0].append(...rows);
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  });
}
