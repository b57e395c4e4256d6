// Gathers a run's events into the rows of its timeline.

/** Story holds rows of the kinds "turn" and "calls", and a row for each event that belongs to neither. */
export class Story {
  rows = [];
  verdicts = [];
  turns = 0;
  /** Times are in milliseconds. Tool time counts parallel calls each in full. */
  modelTime = 0;
  toolTime = 0;
  longest = 1;
  #first = 0;
  #last = 0;
  #turn;
  #calls = new Map();

  get elapsed() {
    return this.#last - this.#first;
  }

  add(event) {
    const at = event.at && Date.parse(event.at);
    if (at && event.kind !== "reviewed") [this.#first, this.#last] = [this.#first || at, at];
    const call = this.#calls.get(event.call);
    const row = call ? this.#addToCall(call, event, at) : this.#addToRun(event, at);
    if (!row) return;
    row.stale = true;
    row.troubled ||= isTrouble(event);
  }

  #addToRun(event, at) {
    const turn = this.#turn;
    switch (event.kind) {
      case "model_call":
        if (turn && turn.took === undefined) Object.assign(turn, { lost: true, stale: true, text: "" });
        return (this.#turn = this.#push({ kind: "turn", number: ++this.turns, model: event.model, began: at, text: "", calls: [] }));
      case "text":
        return turn && Object.assign(turn, { text: turn.text + event.text });
      case "retraction":
        return turn && turn.took === undefined && Object.assign(turn, { text: "" });
      case "reply":
        if (!turn) return undefined; // a fork began in the middle of it
        this.modelTime += this.#time(turn, at);
        return this.#open(Object.assign(turn, { text: event.text ?? "", usage: event.usage }), event.calls ?? []);
      case "call_opened":
        return this.#open(this.rows.at(-1)?.kind === "turn" ? turn : this.#push({ kind: "calls", calls: [] }), event.calls);
      case "verdict":
        this.verdicts.push({ ...event, turn: this.turns });
        break;
      case "ended":
        if (turn && turn.took === undefined) Object.assign(turn, { lost: true, stale: true });
        break;
    }
    return this.#push(event);
  }

  #addToCall(call, event, at) {
    switch (event.kind) {
      case "gate":
        Object.assign(call, { status: "waiting", why: event.gate.reason });
        break;
      case "findings":
        call.findings.push(event);
        break;
      case "call_started":
        Object.assign(call, { status: "running", why: event.text, began: at });
        break;
      case "call_ended":
        Object.assign(call, { status: event.status, result: event.text ?? "" });
        if (call.began) this.toolTime += this.#time(call, at);
        break;
    }
    return call.row;
  }

  #push(row) {
    this.rows.push(row);
    return row;
  }

  #open(row, calls) {
    for (const call of calls) {
      row.calls.push(Object.assign(call, { row, status: "pending", findings: [] }));
      this.#calls.set(call.id, call);
    }
    return row;
  }

  #time(work, ended) {
    work.took = ended - work.began;
    this.longest = Math.max(this.longest, work.took);
    return work.took;
  }
}

const isTrouble = (event) =>
  Boolean(event.error || event.gate) ||
  (event.kind === "call_ended" && event.status !== "completed") ||
  (event.findings ?? []).some((finding) => finding.action !== "pass" || finding.broken);
