// Starts the page. The street and the measurements each work without the other.
import { find, messageOf, say } from "./dom.js";
import { openProcessors, showMachine } from "./machine.js";
import { measure } from "./measure.js";
import { Player } from "./player.js";
import { showResults, showVerdict } from "./results.js";
import init, { Play } from "./web.js";

addEventListener("error", (event) => say("#error", `Error: ${event.message}`));
addEventListener("unhandledrejection", (event) => say("#error", `Error: ${messageOf(event.reason)}`));

/** @returns {Promise<Player | null>} */
async function openPlayer() {
  try {
    return new Player(await Play.open(find("#canvas", HTMLCanvasElement)));
  } catch (error) {
    say("#hint", "This browser cannot draw the street. The checks below still run.");
    say("#picture", `None: ${messageOf(error)}`);
    return null;
  }
}

say("#hint", "Loading…");
await init();
const player = await openPlayer();
void player?.run();

const { machine, cpu, gpu } = await openProcessors();
showMachine(machine);

const [run, quick] = [find("#run", HTMLButtonElement), find("#quick", HTMLInputElement)];
if (gpu) {
  const onGpu = find("#on-gpu", HTMLInputElement);
  onGpu.disabled = false;
  onGpu.addEventListener("change", () => player?.play.breakOn(gpu));
  find("#on-cpu", HTMLInputElement).addEventListener("change", () => player?.play.breakOn(cpu));
  if (machine.gpu?.software_adapter) {
    quick.checked = true;
  } else {
    onGpu.click();
  }
}

/** @returns {Promise<void>} */
async function runAll() {
  find("#download", HTMLElement).hidden = true;
  find("#verdict", HTMLElement).className = "";
  const results = await measure(gpu ? [cpu, gpu] : [cpu], quick.checked, (sofar, doing) => {
    showResults({ ...machine, ...sofar });
    say("#verdict", doing);
  });
  showResults({ ...machine, ...results });
  showVerdict({ ...machine, ...results });
}

run.addEventListener("click", async () => {
  run.disabled = true;
  try {
    await (player ? player.without(runAll) : runAll());
  } catch (error) {
    say("#verdict", `Failed: ${messageOf(error)}`);
    find("#verdict", HTMLElement).className = "failed";
  }
  run.disabled = false;
});
run.disabled = false;
