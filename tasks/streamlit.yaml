name: streamlit
goal: >
  Write a Streamlit app in app.py, using the virtual environment in .venv.
  Its page must show the text "Hello from the sandbox".
docs:
  path:
    - https://docs.streamlit.io/get-started/installation/command-line
    - https://docs.streamlit.io/get-started/fundamentals/main-concepts
setup:
  - python3 -m venv .venv
replay:
  - .venv/bin/pip install streamlit
  - |
    cat > app.py <<'PY'
    import streamlit

    streamlit.write("Hello from the sandbox")
    PY
success:
  # The server is healthy whatever app.py holds, so the script runs the page as a visit would.
  serve: .venv/bin/streamlit run app.py --server.headless true --server.port $QS_PORT
  wait_http:
    path: /_stcore/health
  script: |
    .venv/bin/python - <<'PY'
    from streamlit.testing.v1 import AppTest

    page = AppTest.from_file("/workspace/app.py", default_timeout=30).run()
    assert not page.exception, page.exception[0].message
    shown = [str(getattr(element, "value", "")) for element in page.main]
    assert any("Hello from the sandbox" in text for text in shown), f"the page shows {shown}"
    PY
network:
  # Streamlit asks this host for the machine's public address when it starts.
  ignore: [checkip.amazonaws.com]
