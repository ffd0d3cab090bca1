// The threads of the `cpu` device in a browser. Everything that they share is in one WebAssembly memory.

/**
 * Gives a thread's two ways to take part in jobs. Helpers get this as text, so it uses nothing outside itself.
 * @param {WebAssembly.Memory} memory
 * @param {number} thread
 */
function member(memory, thread) {
  // Words at the start of the memory. `Order` in `mod.rs` describes those from ORDER on.
  const [EPOCH, IS_OPEN, ACTIVE, NEXT, ORDER] = [0, 1, 2, 3, 16];
  const MOST_CODES = 64;
  const control = () => new Int32Array(memory.buffer, 0, ORDER);

  /** @param {(id: number, address: number, bytes: number) => (frame: number) => number} load */
  function runChunks(load) {
    const order = new Uint32Array(memory.buffer, 4 * ORDER, 13);
    const [pages = 0, id = 0, code = 0, codeBytes = 0, count = 0, records = 0, recordWords = 0] = order;
    const [frames = 0, frameWords = 0, bounds = 0, boundsWords = 0, totals = 0, totalCount = 0] = order.subarray(7);
    // A thread may not yet have heard that another has grown the memory.
    if (memory.buffer.byteLength < pages * 65536) memory.grow(0);
    const [words, run, frame] = [new Uint32Array(memory.buffer), load(id, code, codeBytes), frames + thread * frameWords];
    const at = (/** @type {number} */ index) => words[index] ?? 0;
    for (let chunk; (chunk = Atomics.add(words, NEXT, 1)) < count; ) {
      const record = records + chunk * recordWords;
      for (let word = 0; word < boundsWords; word++) words[frame + bounds + word] = at(record + 2 + word);
      if ((words[record] = run(4 * frame))) {
        // Chunks are taken in order, so all the earlier ones still finish, and the first fault is always the same.
        words[record + 1] = thread;
        return Atomics.store(words, NEXT, count);
      }
      for (let word = 0; word < 2 * totalCount; word++) {
        words[record + 2 + boundsWords + word] = at(frame + at(totals + (word >> 1)) + (word & 1));
      }
    }
    return 0;
  }

  return {
    /**
     * @param {(frame: number) => number} run
     * @param {boolean} withHelpers
     */
    lead(run, withHelpers) {
      const state = control();
      Atomics.store(state, NEXT, 0);
      if (withHelpers) {
        Atomics.store(state, IS_OPEN, 1);
        Atomics.add(state, EPOCH, 1);
        Atomics.notify(state, EPOCH);
      }
      runChunks(() => run);
      Atomics.store(state, IS_OPEN, 0);
      for (let active; (active = Atomics.load(state, ACTIVE)) > 0; ) {
        // A page's own thread may not sleep.
        if (!("document" in globalThis)) Atomics.wait(state, ACTIVE, active);
      }
    },

    help() {
      const [state, codes] = [control(), new Map()];
      /** @type {Parameters<typeof runChunks>[0]} */
      const load = (id, address, bytes) => {
        if (!codes.has(id)) {
          if (codes.size === MOST_CODES) codes.clear();
          const module = new WebAssembly.Module(new Uint8Array(memory.buffer, address, bytes).slice());
          codes.set(id, new WebAssembly.Instance(module, { env: { memory } }).exports.run);
        }
        return codes.get(id);
      };
      for (let epoch = 0; ; ) {
        Atomics.wait(state, EPOCH, epoch);
        epoch = Atomics.load(state, EPOCH);
        // Counted first: the leader writes the next order only once it has closed this one and nobody is active.
        Atomics.add(state, ACTIVE, 1);
        try {
          if (Atomics.load(state, IS_OPEN)) runChunks(load);
        } finally {
          Atomics.sub(state, ACTIVE, 1);
          Atomics.notify(state, ACTIVE);
        }
      }
    },
  };
}

export class Pool {
  /** @param {number} mostPages */
  constructor(mostPages) {
    this.isShared = globalThis.crossOriginIsolated === true;
    this.memory = reserve(mostPages, this.isShared);
    this.threads = 1;
    this.lead = member(this.memory, 0).lead;
    /** @type {Promise<void> | undefined} */
    this.started = undefined;
  }

  /** A helper that cannot start leaves its share to the others. */
  start() {
    const script = `onmessage = ({ data }) => { postMessage(0); (${member})(...data).help(); };`;
    const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const spawn = (/** @type {unknown} */ _, /** @type {number} */ index) =>
      new Promise((resolve, reject) => {
        const helper = new Worker(url);
        helper.addEventListener("message", resolve);
        helper.addEventListener("error", reject);
        helper.postMessage([this.memory, index + 1], []);
      });
    const helpers = this.isShared ? navigator.hardwareConcurrency - 1 : 0;
    this.started ??= Promise.allSettled(Array.from({ length: helpers }, spawn)).then((outcomes) => {
      if (outcomes.some(({ status }) => status === "fulfilled")) this.threads += helpers;
    });
    return this.started.finally(() => URL.revokeObjectURL(url));
  }

  /**
   * @param {number} address
   * @param {Uint8Array} bytes
   */
  write(address, bytes) {
    new Uint8Array(this.memory.buffer, address, bytes.length).set(bytes);
  }

  /**
   * @param {number} address
   * @param {Uint8Array} into
   */
  read(address, into) {
    into.set(new Uint8Array(this.memory.buffer, address, into.length));
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} bytes
   */
  copy(from, to, bytes) {
    this.write(to, new Uint8Array(this.memory.buffer, from, bytes));
  }

  /** @param {BufferSource} code */
  async load(code) {
    return (await WebAssembly.instantiate(code, { env: { memory: this.memory } })).instance.exports.run;
  }
}

/**
 * A shared memory reserves its largest size at once, and a phone may refuse that.
 * @param {number} maximum
 * @param {boolean} shared
 * @returns {WebAssembly.Memory}
 */
function reserve(maximum, shared) {
  try {
    return new WebAssembly.Memory({ initial: 1, maximum, shared });
  } catch (error) {
    if (maximum <= 1024) throw error;
    return reserve(maximum / 2, shared);
  }
}
