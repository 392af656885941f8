import pytest

from quickstarted.sandbox.session.ports import requested_ports, takes_over

FILES = {
    "app.py": "app.run(port=5000)",
    "other.js": "createServer(handle).listen(5000)",
    "client.js": "this.send.bind(this); connect({port: 5000})",
    "fetch.py": "get('http://localhost:5000/')",
}


@pytest.mark.parametrize(
    ("server", "port", "command", "stops"),
    [
        ("python3 app.py", 5000, "python app.py --debug", True),
        ("python3 app.py", 5000, "node other.js", True),
        ("python3 app.py", 5000, "uv run flask --app x run", True),
        ("fastapi dev", 8000, ".venv/bin/uvicorn main:app", True),
        ("fastapi dev", 8000, "python manage.py runserver", True),
        ("acme serve", 9000, "gunicorn -b 127.0.0.1:9000 a:b", True),
        ("acme serve", 9000, "PORT=9000 npm start", True),
        ("acme serve", 9000, "other serve --bind 0.0.0.0:9000", True),
        ("npm run dev", 3000, "npm start", True),
        ("npm run dev", 3000, "npm run build", False),
        ("python3 app.py", 5000, "python3 app.py client", False),
        ("python3 app.py", 5000, "node client.js", False),
        ("python3 app.py", 5000, "python3 fetch.py --port 5000", False),
        ("python3 app.py", 5000, "cat other.js", False),
        ("flask --app x run", 5000, "flask --app x routes", False),
        ("flask run", 5000, "flask run -p 5001", False),
        ("flask run -p 5001", 5001, "flask run", False),
        ("uvicorn a:b", 8000, "pgrep uvicorn", False),
        ("uvicorn a:b", 8000, "pip install gunicorn", False),
        ("uvicorn a:b", 8000, "curl localhost:8000/start", False),
        ("acme server", 7233, "acme job start --address localhost:7233", False),
        ("acme server", 7233, "worker start --url http://localhost:7233", False),
        ("redis-server --port 6380", 6380, "redis-cli -p 6380 ping", False),
    ],
)
def test_a_server_is_stopped_only_for_a_command_that_opens_its_port(server, port, command, stops):
    def read(name):
        return FILES.get(name, "")

    assert takes_over(command, server, {port}, read, same_folder=True) is stops


def test_the_same_script_in_another_folder_is_another_server():
    assert not takes_over("npm run dev", "npm run dev", {3000}, str, same_folder=False)


def test_a_command_requests_the_ports_that_it_does_not_open():
    assert requested_ports("curl http://localhost:81/ && nc 127.0.0.1:82") == {81, 82}
    assert requested_ports("gunicorn -b 127.0.0.1:8000 a:b") == set()
