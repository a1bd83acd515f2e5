// The server makes the page and every picture. This plays the clips, and adds keys and progress.

const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const GONE = "The server has stopped. Its folder keeps every litter: amble breed --out FOLDER goes on with it.";
const LANES = 3; // Requests at a time. More would only delay the next litter.
const POLL_MS = 1000;
let leaving = false;

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    if (!leaving) byId("notice").textContent = GONE;
    throw new Error("");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Clips

const clips = [...document.querySelectorAll("canvas")].map((canvas) => {
  const card = canvas.closest(".creature");
  return { canvas, address: card.dataset.address, caption: card.querySelector(".caption"), strips: [], frame: 0 };
});

function paint({ canvas, strips, frame }) {
  const each = strips[0].height / canvas.height;
  canvas.getContext("2d").drawImage(strips[Math.floor(frame / each)], 0, -(frame % each) * canvas.height);
}

async function loadStrip(clip, number) {
  const response = await ask(`${clip.address}/strip-${number}`);
  clip.strips[number] = await createImageBitmap(await response.blob());
  if (number === 0) {
    paint(clip);
    clip.canvas.classList.add("playing");
  }
}

async function loadCaption(clip) {
  clip.caption.textContent = await (await ask(`${clip.address}/caption`)).text();
}

async function work(jobs) {
  while (jobs.length && !leaving) {
    const [clip, load] = jobs.shift();
    await load().catch((error) => (clip.caption.textContent ||= error.message));
  }
}

function loadClips() {
  const jobs = [];
  for (let number = 0; number < form.dataset.strips; number++) {
    jobs.push(...clips.map((clip) => [clip, () => loadStrip(clip, number)]));
  }
  jobs.push(...clips.map((clip) => [clip, () => loadCaption(clip)])); // Each takes a whole trial.
  for (let lane = 0; lane < LANES; lane++) work(jobs);
}

function advance() {
  if (byId("pause").ariaPressed === "true") return;
  for (const clip of clips.filter(({ strips }) => strips[0])) {
    const each = clip.strips[0].height / clip.canvas.height;
    const next = (clip.frame + 1) % (each * form.dataset.strips);
    if (!clip.strips[Math.floor(next / each)]) continue; // It is still being drawn.
    clip.frame = next;
    paint(clip);
  }
}

if (clips.length) {
  const pause = byId("pause");
  pause.ariaPressed = sessionStorage.paused ?? matchMedia("(prefers-reduced-motion)").matches;
  pause.onclick = () => (pause.ariaPressed = sessionStorage.paused = pause.ariaPressed !== "true");
  setInterval(advance, 1000 / form.dataset.rate);
  loadClips();
}

// Controls

const strength = byId("strength");
strength.oninput = () => (byId("strength-shown").textContent = strength.value);
form.onchange = ({ target }) => {
  if (!target.reportValidity()) return;
  const body = new URLSearchParams({ [target.name]: target.value });
  ask("/controls", { method: "POST", body, keepalive: true }).catch((error) => {
    byId("notice").textContent ||= error.message;
  });
};
form.onsubmit = (event) => {
  if (leaving) return event.preventDefault(); // A double click is one choice.
  leaving = true;
  form.ariaBusy = true;
  event.submitter.classList.add("chosen");
};
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Keys

const children = [...document.querySelectorAll(".litter .choose")];

function move(across, down) {
  const columns = children.filter((child) => child.offsetTop === children[0].offsetTop).length;
  const card = document.activeElement.closest(".litter .creature");
  const next = card ? children.indexOf(card.querySelector(".choose")) + across + down * columns : 0;
  children[next]?.focus();
}

function changeStrength(step) {
  strength.valueAsNumber += step;
  for (const name of ["input", "change"]) strength.dispatchEvent(new Event(name, { bubbles: true }));
}

const pressOwn = (button) => document.activeElement.closest(".creature")?.querySelector(button).click();
const KEYS = {
  ARROWLEFT: () => move(-1, 0),
  ARROWRIGHT: () => move(1, 0),
  ARROWUP: () => move(0, -1),
  ARROWDOWN: () => move(0, 1),
  "-": () => changeStrength(-1),
  "+": () => changeStrength(1),
  "=": () => changeStrength(1),
  S: () => pressOwn(".save"),
  E: () => pressOwn(".evolve"),
};
for (const control of document.querySelectorAll("[aria-keyshortcuts]")) {
  KEYS[control.ariaKeyShortcuts] = () => control.click();
}

addEventListener("keydown", (event) => {
  const key = event.key.toUpperCase();
  const typing = event.target.type === "number" || (event.target === strength && key.startsWith("ARROW"));
  if (!KEYS[key] || typing || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("ARROW")) KEYS[key]();
});

const focus = new URLSearchParams(location.search).get("focus");
if (focus) (byId(focus) ?? children[0]).focus();

// Runs

async function followRuns() {
  const list = byId("runs");
  while (!leaving && list.querySelector("[data-state=running], [data-state=waiting]")) {
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    const fresh = document.createElement("ul");
    fresh.innerHTML = await (await ask(`${form.dataset.address}/runs`)).text();
    for (const run of [...fresh.children]) {
      const old = list.querySelector(`[data-name="${run.dataset.name}"]`);
      if (old?.dataset.state === run.dataset.state) {
        for (const part of old.querySelectorAll("p, progress")) part.replaceWith(run.querySelector(part.tagName));
      } else if (old) {
        const focused = old.contains(document.activeElement);
        old.replaceWith(run);
        if (focused) run.querySelector("button")?.focus();
        byId("announcement").textContent = `${run.dataset.name}: ${run.querySelector("p").textContent}`;
      }
    }
  }
}

followRuns().catch((error) => (byId("notice").textContent ||= error.message));
