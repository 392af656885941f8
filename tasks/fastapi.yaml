name: fastapi
goal: >
  Build a first FastAPI application in main.py, using the virtual environment in .venv.
  A GET of its root path must answer with the message "Hello World", as JSON.
docs:
  path:
    - https://fastapi.tiangolo.com/tutorial/
    - https://fastapi.tiangolo.com/tutorial/first-steps/
setup:
  - python3 -m venv .venv
replay:
  - .venv/bin/pip install "fastapi[standard]"
  - |
    cat > main.py <<'PY'
    import fastapi

    app = fastapi.FastAPI()


    @app.get("/")
    def greet():
        return {"message": "Hello World"}
    PY
success:
  serve: .venv/bin/fastapi run main.py --port $QS_PORT
  wait_http:
    path: /
    json: {message: Hello World}
