// A mock exam: problems from different topics, with no help, all marked when it is handed in.

const EXAM_DIFFICULTIES = [1, 2, 2, 3];

function anyOf(list) {
  return list[Math.floor(Math.random() * list.length)];
}

class Exam {
  constructor(element) {
    this.bank = JSON.parse(element.dataset.bank);
    this.paper = element.querySelector(".practice-paper");
    this.button = element.querySelector("button");
    this.result = element.querySelector(".practice-verdict");
    this.button.disabled = false;
    this.button.onclick = () => this.attempt(() => this.next());
    this.catchUp();
    whenChangedElsewhere("exam", () => this.catchUp());
  }

  // Whether the paper on show is the stored one, at the same stage.
  isCurrent() {
    const { problems, marked } = storage.read("exam");
    if (!problems) return true;
    return JSON.stringify(problems) === JSON.stringify(this.problems) && marked === this.marked;
  }

  catchUp() {
    if (!this.isCurrent()) return this.attempt(() => this.draw());
    for (const step of this.marked ? [] : (this.steps ?? [])) {
      step.restore();
      step.show(null);
    }
  }

  async attempt(action) {
    if (this.isBusy) return; // a double click must not hand in a paper and then replace it
    this.isBusy = true;
    await action().catch((error) => this.result.replaceChildren(error.message));
    this.isBusy = false;
  }

  async next() {
    if (!this.isCurrent()) return this.draw();
    if (this.problems && !this.marked) return this.handIn();
    if (this.marked && !confirm("Start a new exam? This one's answers will be cleared.")) return;
    await this.setPaper();
    await this.draw();
    this.paper.querySelector("textarea").focus({ preventScroll: true });
    this.paper.scrollIntoView();
  }

  async setPaper() {
    const [topics, problems] = [[], []];
    for (const level of EXAM_DIFFICULTIES) {
      const fits = ([, topic, difficulty]) => difficulty === level && !topics.includes(topic);
      const [name, topic] = anyOf(this.bank.filter(fits));
      topics.push(topic);
      problems.push({ name, seed: anyOf(await versionsOf(name)).seed });
    }
    storage.change("exam", (record) => Object.assign(record, { problems, answers: {}, marked: false }));
  }

  async draw() {
    const { problems, marked } = storage.read("exam");
    const keys = await Promise.all(problems.map(async (p) => (await versionsOf(p.name))[p.seed]));
    keys.forEach((key) => python.prepare(key));
    Object.assign(this, { problems, marked, steps: [] });
    const questions = keys.map((key, i) => {
      const answers = new Answers("exam", key.id);
      const steps = key.steps.map((step) => new Step(key, step, answers, () => warnIfUnsaved(this.paper)));
      this.steps.push(...steps);
      const title = `Question ${i + 1} (${steps.length} marks)`;
      const question = make(
        "div",
        { className: "practice", role: "group" },
        make("p", { className: "practice-title" }, title),
        make("div", { className: "practice-question", innerHTML: key.question }),
        make("div", { className: "practice-work" }, make("ol", {}, ...steps.map((s) => s.element))),
      );
      question.setAttribute("aria-label", title);
      return question;
    });
    this.paper.replaceChildren(howToType(keys[0]), ...questions);
    typeset(this.paper);
    this.button.textContent = "Hand it in";
    this.result.replaceChildren();
    if (marked) this.showMarks();
    else this.steps.forEach((step) => step.show(null));
  }

  async handIn() {
    const isLost = (step) => !step.box.value.trim() || step.reading.querySelector(".practice-unread");
    const lost = this.steps.filter(isLost).length;
    if (lost && !confirm(`Parts that are blank or cannot be read: ${lost} of ${this.steps.length}. Hand it in?`)) return;
    this.result.replaceChildren("Marking…");
    for (const step of this.steps) {
      step.verdict.removeAttribute("role"); // thirty verdicts read aloud would bury the total
      if (!(await step.check())) throw new Error("The exam could not be marked. Try again.");
    }
    storage.change("exam", (record) => (record.marked = this.marked = true));
    this.showMarks();
  }

  showMarks() {
    const count = (test) => this.steps.filter(({ shown }) => shown && test(shown)).length;
    const followed = count((verdict) => verdict.follows);
    const total = count((verdict) => verdict.status === "passed") + followed / 2;
    for (const step of this.steps) {
      step.box.readOnly = true;
      step.show(step.shown);
      step.offer("Solution", step.step.solution);
    }
    const note = followed ? " A step that follows rightly from your own slip earns half a mark." : "";
    const headline = make("strong", {}, `Your mark is ${total} out of ${this.steps.length}.`);
    this.result.replaceChildren(headline, `${note} Each part above now has its verdict and solution.`);
    this.button.textContent = "Start a new exam";
  }
}
