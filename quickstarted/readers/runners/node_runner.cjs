// Runs a page's JavaScript and TypeScript examples in the sandbox.
//
// A job names examples and a report file. Each promised value and each exception becomes a line of
// JSON in that file. A job that names a socket runs in a process which stays up for the next.
"use strict";
const fs = require("node:fs");
const modules = require("node:module");
const net = require("node:net");
const path = require("node:path");
// A page may rebind the globals.
const { Boolean, Error, JSON, Math, Number, Object, Promise, ReferenceError, String } = globalThis;
const { setImmediate, setTimeout, TypeError } = globalThis;
const { pathToFileURL } = require("node:url");
const util = require("node:util");

const MAX_VALUE = 4000;
const QUIET_MS = 4000; // an example that only has timers and watchers left is then taken as done
const WAITS = /Timeout|FSEvent|StatWatcher|TCPSocket|UDP|MessagePort|Signal/;
const STANDS_BY = /TCPServer|TTY|Pipe/;
const IMPORT = /^import\b([^"'(]*)["']([^"']+)["']/gm;
const NOT_RESOLVED = ["ERR_MODULE_NOT_FOUND", "ERR_UNSUPPORTED_DIR_IMPORT"];
const STOPPED = Symbol("the example has failed, and that is on record");
const labels = new Map(); // the file of an example: its label
let job, example, failures = 0, printed = "";

function record(fields) {
  fs.appendFileSync(job.report, JSON.stringify({ label: example.label, ...fields }) + "\n");
}

function formsOf(value) {
  const options = { depth: 6, breakLength: Infinity, maxArrayLength: 1000 };
  return [(x) => util.inspect(x, options), String, JSON.stringify].flatMap((form) => {
    try {
      return [form(value).slice(0, MAX_VALUE)];
    } catch {
      return [];
    }
  });
}

function report(error, line, expected) {
  let text = error instanceof Error ? String(error.stack) : util.inspect(error);
  const frames = [];
  const top = /^ +at .*/m.exec(text)?.[0] ?? "";
  text = text.replace(/(?:file:\/\/)?(\/[^\s():]*\.qs-example-[\w-]+\.[cm]js)(?::(\d+))?/g,
    (_, file, number) => {
      const label = labels.get(decodeURIComponent(file)) ?? example.label;
      if (number) frames.unshift([label, Number(number)]);
      return number ? `${label}:${number}` : label;
    });
  text = text.replace(/^.*__qs\..*\n *\^+\n/m, ""); // a quoted line with our own additions
  text = text.replace(/^CommonJS modules can always[^]*?\n\n[^]*?\n\n/m, ""); // it quotes them too
  const rows = text.split("\n").filter((row) => !/node_runner|[( ]node:internal/.test(row));
  console.error(rows.join("\n"));
  const message = rows.filter((row) => !/^ +at /.test(row)).join("\n");
  const detail = [message, error?.code, error?.cause?.message, error?.cause?.code].filter(Boolean);
  const name = /^(\w+) is not defined/.exec(error?.message)?.[1];
  const importable = Boolean(name) && modules.builtinModules.includes(name);
  if (top.includes("node_modules")) frames.push(["a library", 0]);
  record({ line, error: detail.join("\n").slice(0, MAX_VALUE), frames, expected, importable });
  failures += !expected;
}

globalThis.__qs = {
  names: {},
  begin: () => printed.length,
  end(line, start, value) {
    const { label } = example, since = () => printed.slice(start, start + MAX_VALUE);
    const mayFail = line in example.may_fail, atOnce = since();
    const note = (result) => {
      const empty = result === undefined; // as after `.then(console.log)`
      record({ label, line, printed: empty ? since() : atOnce, forms: formsOf(result), empty });
    };
    if (util.types.isPromise(value)) value.then(note, (error) => report(error, line, mayFail));
    else note(value);
  },
  required(values) {
    const name = Object.keys(values).find((key) => values[key] === undefined);
    if (name) throw new TypeError(`The module does not provide an export named '${name}'`);
  },
  failed(error, line) {
    const expected = line in example.may_fail;
    if (error !== STOPPED) report(error, line, expected);
    // The rest of a fragment may still run.
    if (error === STOPPED || !(expected || error instanceof ReferenceError)) throw STOPPED;
  },
};

// Pages assert without importing it, as Node's own prompt lets them.
Object.defineProperty(globalThis, "assert", {
  value: require("node:assert"), configurable: true, writable: true,
});

function programOf({ program, defines, is_module, is_typescript, has_decorators }) {
  const getters = defines.map((name) => `${name}:()=>${name}`).join(",");
  let head = `__qs.names={${getters}};`;
  if (is_module && /\brequire\(/.test(program) && !defines.includes("require")) {
    head += "const require=__qs.require;";
  }
  const strict = /^\s*["']use strict["']/.test(program) ? '"use strict";' : "";
  const plain = has_decorators ? compiled(program) : is_typescript ? withoutTypes(program) : program;
  return strict + head + plain;
}

// Node has no decorators. TypeScript's compiler is installed outside the reader's folder.
function compiled(program) {
  const home = path.join(__dirname, "compiler");
  if (!fs.existsSync(home)) {
    const words = ["install", "--no-audit", "--loglevel=error", "--prefix", home, "typescript@5"];
    require("node:child_process").execFileSync("npm", words);
  }
  const older = !/\baccessor\b|DecoratorContext/.test(program); // than the standard's
  const compilerOptions = {
    module: "preserve", target: "es2022", useDefineForClassFields: !older,
    experimentalDecorators: older, emitDecoratorMetadata: older,
  };
  const compiler = require(path.join(home, "node_modules/typescript"));
  return compiler.transpileModule(program, { compilerOptions }).outputText;
}

function withoutTypes(program) {
  if (!modules.stripTypeScriptTypes) throw new Error("TypeScript requires Node 22.13 or later.");
  try {
    return modules.stripTypeScriptTypes(program);
  } catch {
    return modules.stripTypeScriptTypes(program, { mode: "transform" });
  }
}

// Node refuses some imports that a bundler or TypeScript's compiler takes, before anything has run.
// This gives the program with the import that it refused in a form that it takes.
function asBundled(error, program) {
  const commonJs = /requested module '(.+)' is a CommonJS module/.exec(error?.message)?.[1];
  if (!commonJs && !NOT_RESOLVED.includes(error?.code)) return program;
  return program.replace(IMPORT, (all, names, from) => {
    if (commonJs) return from === commonJs && names.includes("{") ? required(names, from) : all;
    const file = ["", ".ts"].map((ending) => resolved(from + ending)).find(Boolean);
    const isAPart = /^(?:\.|(?:@[^/]+\/)?[^@/]+\/)/.test(from);
    return file && isAPart ? `import${names}${JSON.stringify(pathToFileURL(file))}` : all;
  });
}

function required(names, from) {
  const [, whole, list] = /([\w$]*)\s*,?\s*\{([^}]*)/.exec(names);
  const pattern = list.replace(/\btype [\w$ ]+,?/g, "").replaceAll(" as ", ":");
  const own = pattern.replace(/[\w$]+:|\s/g, ""), module = `__qs.require("${from}")`;
  const first = whole && `var ${whole}=${module}.default??${module};`;
  return `${first}var {${pattern}}=${module};__qs.required({${own}})`;
}

function resolved(name) {
  try {
    return __qs.require.resolve(name);
  } catch {}
}

// The file has to stand in the reader's folder, to find the packages that are installed there.
async function load(part) {
  const name = `.qs-example-${process.pid}-${labels.size}.${part.is_module ? "mjs" : "cjs"}`;
  const file = path.join(job.home, name);
  labels.set(file, example.label);
  __qs.names = {};
  __qs.require = modules.createRequire(file);
  __qs.loaded = () => fs.rmSync(file, { force: true });
  try {
    fs.writeFileSync(file, programOf(part).replace("__qs.names=", "__qs.loaded();__qs.names="));
    if (part.is_module) await import(pathToFileURL(file));
    else __qs.require(file);
  } catch (error) {
    const program = asBundled(error, part.program);
    if (program !== part.program) {
      if (!part.is_typescript) record({ line: 0, needs_a_bundler: true });
      return __qs.loaded(), load({ ...part, program });
    }
    if (error !== STOPPED) report(error, 0, false);
  }
  __qs.loaded();
  for (const [key, read] of Object.entries(__qs.names)) {
    try {
      const value = read();
      if (value === undefined) continue;
      Object.defineProperty(globalThis, key, { value, configurable: true, writable: true });
    } catch {} // a type, or a name whose statement was never reached
  }
}

// Wait for what the example has set going. A server that only listens is not waited for.
async function settle(before) {
  for (let quiet = 0, empty = 0; quiet < QUIET_MS && empty < 2 && !failures; ) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    await new Promise(setImmediate);
    const all = process.getActiveResourcesInfo().filter((kind) => !STANDS_BY.test(kind));
    const busy = all.some((kind) => !WAITS.test(kind));
    empty = all.length <= before && !busy ? empty + 1 : 0;
    quiet = busy ? 0 : quiet + 10;
  }
}

// Report a function that a callback will ask a module for, if the module lacks it.
function lookUp([line, [name, member]]) {
  if (globalThis[name] && globalThis[name][member] === undefined) {
    record({ line, error: `TypeError: ${name}.${member} is not a function`, latent: true });
  }
}

async function run(next) {
  job = next;
  failures = 0;
  job.home ||= process.cwd();
  for (example of job.examples) {
    const before = process.getActiveResourcesInfo().filter((kind) => WAITS.test(kind)).length;
    printed = "";
    if (example.prelude) await load(example.prelude);
    await load(example);
    await settle(before);
    example.later_uses.forEach(lookUp);
  }
  return Math.min(failures, 1);
}

function watchProcess() {
  const write = process.stdout.write;
  process.stdout.write = function (text, ...rest) {
    if (example.watch.length && printed.length < 2 ** 20) printed += text;
    return write.call(this, text, ...rest);
  };
  process.argv = [process.argv[0], path.join(process.cwd(), "example.js")];
  process.on("uncaughtException", (error) => {
    if (error !== STOPPED) report(error, 0, Object.keys(example.may_fail).length > 0);
    if (failures && !job.socket) process.exit(1);
  });
}

const isServing = () => process.getActiveResourcesInfo().includes("TCPServerWrap");

function serve(socket) {
  let known = { ...process.env }, current;
  fs.rmSync(socket, { force: true });
  process.on("exit", (status) => fs.writeFileSync(job.report + ".status", String(status)));
  watchProcess();
  net.createServer((client) => client.once("data", async (file) => {
    current = JSON.parse(fs.readFileSync(String(file), "utf8"));
    const env = JSON.parse(fs.readFileSync(current.report + ".env", "utf8"));
    for (const [name, value] of Object.entries(env)) {
      if (known[name] === value) continue; // follow what the terminal has changed since
      process.env[name] = value;
      if (name === "PWD") process.chdir(value);
    }
    known = env;
    client.on("error", () => {});
    const status = await run(current);
    fs.writeFileSync(current.report + ".status", String(status));
    client.end(() => current.last && !isServing() && process.exit(status));
  })).listen(socket, () => process.send("ready", () => process.disconnect()));
}

function ask(jobFile, next) {
  const log = next.socket + ".out";
  const from = fs.existsSync(log) ? fs.statSync(log).size : 0;
  fs.writeFileSync(next.report + ".env", JSON.stringify(process.env));
  const client = net.connect(next.socket, () => {
    client.removeAllListeners("error").on("error", () => {}).resume().write(jobFile);
    client.on("close", () => {
      process.stdout.write(fs.readFileSync(log).subarray(from));
      const status = next.report + ".status";
      process.exitCode = fs.existsSync(status) ? Number(fs.readFileSync(status, "utf8")) : 1;
    });
  });
  client.on("error", () => {
    const output = fs.openSync(log, "a");
    const options = { detached: true, stdio: ["ignore", output, output, "ipc"] };
    const server = require("node:child_process").fork(__filename, ["--serve", next.socket], options);
    server.once("message", () => {
      server.unref();
      ask(jobFile, next);
    });
  });
}

if (process.argv[2] === "--serve") {
  serve(process.argv[3]);
} else {
  const next = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
  if (next.socket) {
    ask(process.argv[2], next);
  } else {
    watchProcess();
    run(next).then((status) => {
      // With a server or a question pending, the terminal decides what happens next.
      const left = process.getActiveResourcesInfo().filter((kind) => WAITS.test(kind));
      if (status || (left.length && !isServing())) process.exit(status || process.exitCode);
    });
  }
}
