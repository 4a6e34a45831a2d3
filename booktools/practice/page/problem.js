// A problem to practise on: each step is checked when asked, and has a hint and a solution.

class Problem {
  constructor(element) {
    this.element = element;
    this.name = element.dataset.problem;
    this.record = `problem/${this.name}`;
    this.stepNames = element.dataset.steps.split(" ");
    this.work = element.querySelector(".practice-work");
    this.seed = storage.read(this.record).seed ?? 0;

    const start = element.querySelector(".practice-start");
    start.disabled = false;
    start.onclick = () => this.open().then(() => this.steps?.[0].box.focus());
    const { open, answers } = storage.read(this.record);
    if (element.matches("details")) {
      element.ontoggle = (event) => {
        // Only the reader's own hand counts: printing opens every fold too.
        if (event.target === element && this.isTouched) this.toggled();
        this.isTouched = false;
      };
      element.querySelector("summary").onclick = () => (this.isTouched = true);
      if (open) this.open((element.open = true));
    } else if (answers || this.seed) this.open();
    this.showProgress();
    whenChangedElsewhere(this.record, () => {
      this.steps?.forEach((step) => step.restore());
      this.showProgress();
    });
  }

  toggled() {
    storage.change(this.record, (record) => (record.open = this.element.open));
    if (this.element.open && !this.steps) this.open();
  }

  async open() {
    python.start().catch(() => {}); // a failure shows when the reader asks for something
    try {
      this.versions = await versionsOf(this.name);
    } catch (error) {
      this.work.querySelector("[role=alert]")?.remove();
      return this.work.append(make("p", { role: "alert" }, error.message));
    }
    this.draw();
  }

  draw() {
    const key = this.versions[this.seed];
    const answers = new Answers(this.record, this.seed);
    python.prepare(key);
    this.steps = key.steps
      .filter((step) => this.stepNames.includes(step.name))
      .map((step) => new Step(key, step, answers, () => this.showProgress()));
    for (const step of this.steps) {
      step.offerCheck();
      step.offer("Hint", step.step.hint);
      step.offer("Solution", step.step.solution);
    }
    const version = `Version ${this.seed + 1} of ${this.versions.length}`;
    const actions = make("div", { className: "practice-actions" });
    actions.append(button("Another one", () => this.turn(1)));
    if (this.seed) actions.append(button("The one before", () => this.turn(-1)));
    actions.append(make("span", { className: "practice-note" }, version));

    const list = make("ol", {}, ...this.steps.map((step) => step.element));
    this.element.querySelectorAll(".on-paper, .practice-parts").forEach((part) => part.remove());
    this.element.querySelector(".practice-question").innerHTML = key.question;
    this.work.replaceChildren(howToType(key), list, actions);
    typeset(this.element);
    this.showProgress();
  }

  // Each version keeps its own answers, so turning loses nothing.
  turn(by) {
    this.seed = (this.seed + by) % this.versions.length;
    storage.change(this.record, (record) => (record.seed = this.seed));
    this.draw();
    const question = this.element.querySelector(".practice-question");
    question.tabIndex = -1;
    question.focus({ preventScroll: true });
    this.element.scrollIntoView();
  }

  showProgress() {
    const rightIn = (answers = {}) =>
      this.stepNames.filter((name) => answers[name]?.verdict?.status === "passed").length;
    const versions = storage.read(this.record).answers ?? {};
    const [right, all] = [rightIn(versions[this.seed]), this.stepNames.length];
    const solved = Object.values(versions).filter((answers) => rightIn(answers) === all).length;
    const parts = [right && right < all && `${right} of ${all} right`, solved && `✓ ${solved} solved`];
    const text = parts.filter(Boolean).map((part) => ` · ${part}`);
    this.element.querySelector(".practice-progress").textContent = text.join("");
    warnIfUnsaved(this.work);
  }
}
