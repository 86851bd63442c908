// What is wrong with the words and notes that are showing in a report's pictures: each overlap, and each cut.
() => {
  const SLACK = 1; // pixels
  const problems = [];
  for (const line of document.querySelectorAll(".roll > svg, .sheet > svg")) {
    const frame = line.getBoundingClientRect();
    if (!frame.width) continue;
    if (frame.left < 0 || frame.right > innerWidth) problems.push("a line is wider than the page");
    const boxes = (selector) =>
      [...line.querySelectorAll(selector)]
        .map((element) => [element.textContent || element.getAttribute("href") || "a note", element.getBoundingClientRect()])
        .filter(([, box]) => box.width);
    const labels = boxes(".roll text, .mark use, .sheet tspan[font-size]");
    for (const [name, box] of [...labels, ...boxes(".sung, .wanted, .notehead")]) {
      const beyond = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
      if (beyond > SLACK) problems.push(`${name} is cut by ${Math.round(beyond)}`);
    }
    labels.forEach(([name, a], index) => {
      for (const [other, b] of labels.slice(index + 1)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > SLACK && down > SLACK) problems.push(`${name} overlaps ${other}`);
      }
    });
  }
  if (document.documentElement.scrollWidth > innerWidth) problems.push("the page scrolls sideways");
  return problems;
}
