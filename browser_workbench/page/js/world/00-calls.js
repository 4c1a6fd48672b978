// The files of this folder are joined into one function and run once in each document's isolated
// world. Each file offers its entry points to Python with `expose`.

const exposed = {};
const expose = (functions) => Object.assign(exposed, functions);

class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const words = (text) => new Set(text.split(" "));

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });

// A frame that is out of view is never painted.
const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(60)]);

let callsBegun = 0;

async function call(name, args, firstFreeRef, changesWereUsed) {
  callsBegun++;
  accountForChanges(changesWereUsed);
  nextRef = Math.max(nextRef, firstFreeRef);
  refresh();
  try {
    const value = await exposed[name](...args);
    return { value, nextRef };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: [error.code, error.message], nextRef };
    throw error;
  }
}
