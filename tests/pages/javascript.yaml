# The format is that of python.yaml.

commonjs-and-modules-share-names:
  coverage: Ran 3 of 3 blocks, compared 3 outputs.
  page: |
    ```js
    const { EventEmitter } = require('node:events')
    const bus = new EventEmitter()
    ```
    ```js
    import { setTimeout } from 'node:timers/promises'
    bus.on('tick', () => {})
    await setTimeout(1, 'late') //=> 'late'
    ```
    ```js
    const count = bus.listenerCount('tick') // 1
    const count = bus.eventNames()
    console.log(count) // [ "tick" ]
    ```
an-export-that-is-gone:
  gap: import { joinAll }
  page: |
    ```js
    // Paths
    import { joinAll } from 'node:path'
    console.log(joinAll('a', 'b'))
    ```
a-result-comment-differs:
  gap: "ext: '.md'"
  page: |
    ```js
    const path = require('path')
    path.parse('/a/b.txt')
    //=> {root: '/', dir: '/a', base: 'b.txt', ext: '.md', name: 'b'}
    ```
a-promise-is-awaited-for-its-value:
  gap: //=> 3
  page: |
    ```js
    Promise.resolve(1 + 1) //=> 3
    ```
a-callback-throws-later:
  gap: os.nope
  page: |
    ```js
    const os = require('os')
    setTimeout(() => {
      os.nope()
    }, 50)
    ```
typescript-with-types-that-are-imported:
  gap: // "a=2"
  page: |
    ```ts
    import { stringify, ParsedUrlQueryInput } from 'node:querystring'
    enum Size { Small = 1 }
    const query: ParsedUrlQueryInput = { a: Size.Small }
    stringify(query) // "a=2"
    ```
both-ways-to-import-in-one-block:
  page: |
    ```js
    import path from 'node:path'
    // or
    const path = require('node:path')
    path.extname('a.md') // '.md'
    ```
browser-code-is-a-fragment:
  coverage: Ran 1 of 4 blocks, compared 0 outputs; 3 fragments not tested.
  page: |
    ```js
    console.log(encodeURIComponent('a b'))
    ```
    ```js
    document.querySelector('#app').remove()
    ```
    ```jsx
    render(<App />)
    ```
    ```js
    configure({ ..., debug: true })
    ```
a-statement-that-is-shown-throwing:
  page: |
    ```js
    JSON.parse('{') // throws SyntaxError
    JSON.parse('1') // 1
    ```
a-handler-is-broken:
  gap: createServer
  page: |
    ```js
    require('http').createServer((request, response) => response.writeHead(500).end()).listen(3000)
    ```
two-servers-take-turns-on-a-port:
  coverage: Ran 3 of 3 blocks, compared 1 output.
  page: |
    ```js
    require('http').createServer((_, response) => response.end('first one')).listen(3000)
    ```
    ```js
    require('http').createServer((_, response) => response.end('second one')).listen(3000)
    ```
    ```console
    $ curl localhost:3000
    second one
    ```
a-timer-does-not-hold-the-run:
  page: |
    ```js
    setInterval(() => console.log('tick'), 1000)
    ```
the-import-comes-further-down:
  page: |
    ```js
    basename('/a/b') // 'b'
    ```
    ```js
    import { basename } from 'node:path'
    ```
a-component-gives-the-install:
  file: page.mdx
  gap: ms.parseDays
  page: |
    <PackageManagers pkg="ms" />

    ```js
    require('ms')('1s') // 1000
    const ms = require('ms')
    ms.parseDays('2 days')
    ```
a-name-that-require-does-not-give:
  gap: joinAll
  page: |
    ```js
    const { joinAll } = require('node:path')
    ```
    ```js
    console.log(joinAll('a', 'b'))
    ```
a-failed-variant-hides-no-missing-method:
  gap: url.format
  page: |
    ```js
    const { URL } = require('node:url')
    const url = new URL('https://a.test')
    ```
    ```js
    const url = new URL(location.href)
    ```
    ```js
    url.format()
    ```
a-bare-word-that-is-nearly-the-value:
  gap: some_name
  page: |
    ```js
    'some name'.replace(' ', '-') // some_name
    ```
a-function-is-shown-as-its-source:
  friction: "count: () => 20"
  page: |
    ```js
    Object.assign({ a: 1 }, { count: () => 20 }) //=> { a: 1, count: () => 20 }
    ```
the-first-of-several-imports-is-taken:
  compared: 1
  page: |
    ```js
    const emitter = require('node:events')
    ```
    Or, with a bundler:
    ```js
    import * as emitter from 'node:events'
    ```
    ```js
    new emitter().listenerCount('a') //=> 0
    ```
a-printed-number-has-changed:
  gap: => 3
  page: |
    ```js
    console.log(1 + 1);
    // => 3
    ```
the-page-rebinds-a-global:
  page: |
    ```js
    const String = 1, JSON = 2;
    console.log(String); // => 1
    ```
    ```js
    console.log(String + JSON); // => 3
    ```
an-example-with-a-part-left-out-is-broken:
  gap: joinAll
  page: |
    ```js
    const path = require("path");
    path.joinAll("a", function () { ... });
    ```
a-printed-object-stands-bare-in-the-block:
  compared: 1
  page: |
    ```js
    console.log({ a: { b: { c: { d: 1 } } }, e: 2 });

    {
      a: { b: { c: { d: 1 } } },
      e: 2
    }
    ```
a-command-is-also-a-library:
  assumes: for the examples that import it
  coverage: Ran 3 of 3 blocks
  page: |
    ```sh
    npm install -g semver
    ```
    ```sh
    semver 1.2.3
    ```
    ```js
    import semver from "semver";
    semver.valid("1.2.3");
    ```
typescript-takes-names-from-commonjs:
  compared: 1
  page: |
    ```sh
    npm install lodash
    ```
    ```ts
    import { sum as total, type Dictionary } from "lodash";
    const count: number = total([1, 2]);
    console.log(count); // 3
    ```
typescript-takes-a-name-that-commonjs-lacks:
  gap: addUp
  page: |
    ```sh
    npm install lodash
    ```
    ```ts
    import { sum, addUp } from "lodash";
    const count: number = addUp([1, 2]) + sum([]);
    ```
decorators-and-an-import-that-only-sets-up:
  compared: 1
  page: |
    ```sh
    npm install reflect-metadata
    ```
    ```ts
    import "reflect-metadata";
    ```
    ```ts
    const Service = (target: object) => {};
    @Service
    class Shop {
      constructor(public name: string) {}
    }
    console.log(Reflect.getMetadata("design:paramtypes", Shop)[0].name); // => String
    ```
a-function-that-the-page-never-calls:
  gap: parsed.isNewer
  page: |
    ```sh
    npm install semver
    ```
    ```js
    import semver from "semver";
    async function main() {
      const parsed = semver.parse("1.2.3");
      parsed.isNewer("1.0.0");
    }
    ```
a-default-export-that-is-gone:
  gap: import nanoid
  page: |
    ```sh
    npm install nanoid
    ```
    ```js
    import nanoid from "nanoid";
    nanoid();
    ```
a-value-is-used-above-its-declaration:
  coverage: 1 fragment
  page: |
    ```sh
    npm install semver
    ```
    ```js
    var semver = require("semver");
    semver.valid("1.2.3");
    semver.major(version);
    var version = semver.clean("v1.2.3");
    ```
a-library-is-used-as-a-global:
  friction: semver.valid
  compared: 1
  page: |
    ```sh
    npm install semver
    ```
    ```js
    semver.valid("v1.2.3"); // => "1.2.3"
    ```
an-arrow-marks-the-result:
  compared: 2
  page: |
    ```js
    [1, 2].includes(1)
    > true
    [1, 2].map((n) => ({ n }))
    > [
      { n: 1 },
      { n: 2 }
    ]
    ```
a-printed-string-has-more-in-it-on-the-page:
  gap: (en)
  page: |
    ```js
    console.log("English"); // 'English (en)'
    ```
a-long-array-is-cut-short-by-node:
  compared: 1
  page: |
    ```js
    console.log([...Array(200).keys()]); // [0, 1, ..., 199]
    ```
a-marked-result-stands-below-a-blank-line:
  gap: Will result in
  page: |
    ```js
    "manual of style".replace(/\b[ms]/g, (x) => x.toUpperCase())

    // Will result in:
    // "Manual Of Style"
    ```
a-comment-says-what-will-be-logged:
  gap: will log 4500000
  page: |
    ```js
    console.log(75 * 60) // will log 4500000
    ```
a-later-saved-file-imports-without-an-ending:
  gap: node b.mjs
  page: |
    ```js
    console.log(1);
    ```
    # Two files
    Create `a.js`:
    ```js
    export const a = 1;
    ```
    Create `b.mjs`:
    ```js
    import { a } from "./a";
    ```
    ```sh
    node b.mjs
    ```
imports-that-only-a-bundler-takes:
  friction: import chunk
  compared: 1
  page: |
    ```sh
    npm install lodash
    ```
    ```js
    import chunk from "lodash/chunk";
    import _, { sum } from "lodash";
    _.flatten(chunk([sum([1, 2])])); // => [3]
    ```
a-promise-prints-another-value:
  gap: ALICE
  page: |
    ```js
    Promise.resolve("Alice").then(console.log); // outputs 'ALICE'
    ```
a-block-shows-the-value-of-the-last-expression:
  gap: a and c
  page: |
    ```js
    ["a", "b"].join(" and ");
    ```
    Returns:
    ```js
    'a and c';
    ```
a-page-has-its-own-notation-for-an-object:
  friction: Point(1, 2)
  page: |
    ```js
    class Point { x = 1; y = 2; length = 2.2; name = "p"; kind = "flat" }
    new Point().x; // => 1
    new Point().y; // => 2
    new Point(); // => Point(1, 2)
    ```
a-later-import-of-a-file-is-not-taken-first:
  gap: parseAll
  page: |
    ```sh
    npm install semver
    ```
    ```js
    import { parseAll } from "semver";
    parse("1.2.3");
    ```
    ```js
    import { parse } from "./semver";
    ```
