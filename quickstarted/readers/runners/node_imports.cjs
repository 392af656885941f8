// Prints the statements that import some names from a page's packages.
//
// The arguments are the packages and the names, each joined by commas. A name that the example
// calls ends in `(`.
"use strict";
const load = require("node:module").createRequire(process.cwd() + "/");
const plain = (name) => name.toLowerCase().replace(/^@.*\/|^node-|\.?js$|[^a-z0-9]/g, "");
const names = process.argv[3].split(",").filter((name) => !(name.replace("(", "") in globalThis));

for (const source of process.argv[2].split(",")) {
  let offered;
  try {
    offered = load(source);
  } catch {
    continue;
  }
  for (const used of names) {
    const name = used.replace("(", ""), isIt = plain(name) === plain(source);
    if (typeof offered?.[name] === "function" || (isIt && offered?.[name])) {
      console.log(`const { ${name} } = require("${source}");`);
    } else if (isIt) {
      console.log(`const ${name} = require("${source}")${offered?.default ? ".default" : ""};`);
    }
  }
}
process.exit();
