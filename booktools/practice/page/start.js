// Wake the page's problems. Nothing more is loaded until one of them is touched.

document.querySelectorAll(".practice[data-problem]").forEach((element) => new Problem(element));
document.querySelectorAll(".practice-exam").forEach((element) => new Exam(element));

addEventListener("beforeprint", () => {
  for (const parts of document.querySelectorAll("template.on-paper")) {
    const problem = parts.parentElement;
    parts.replaceWith(parts.content);
    MathJax.typeset([problem]);
  }
});
