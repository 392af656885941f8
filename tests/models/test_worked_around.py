from tests.support.model_server import ModelServer, Say, bash, read


def test_the_report_points_at_a_command_that_a_model_worked_around_in_a_failed_run(project):
    project.write("README.md", "# Start\n\n```sh\nmkdir app/src\n```\n\nSee [more](more.md).\n")
    project.write("more.md", "# More\n\nNo commands here.\n")
    project.task()
    steps = [bash("mkdir app/src"), bash("mkdir app"), bash("mkdir app/src")]
    with ModelServer([read("README.md"), *steps, read("more.md"), Say("Done.")]) as server:
        ran = project.run("--agent", "claude", env=server.env)
    assert 'page: README.md:4, under "Start" (a guess: it failed and was worked' in ran.output
    assert "The model worked around it" in (project.out / "report.html").read_text("utf-8")
