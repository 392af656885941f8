name: vite
goal: >
  Scaffold a Vite project in the folder my-app from the vanilla template, install its
  dependencies, and build it for production.
image: quickstarted-node
docs:
  entrypoint: https://vite.dev/guide/
replay:
  - npm create vite@latest my-app -- --template vanilla
  - cd my-app && npm install
  - cd my-app && npm run build
success:
  serve: cd my-app && npm run preview -- --port $QS_PORT
  wait_http:
    matches: '<script type="module".* src="/assets/.*\.js"'
