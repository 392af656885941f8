"""Each promise in SECURITY.md, and the tests that hold it."""

import re
from pathlib import Path

TESTS = Path(__file__).parents[1]
PROMISES = {
    "Reach the network except by the task's policy": [
        "test_a_refused_host_fails_the_command_and_is_logged",
        "test_a_sandbox_has_only_loopback_and_a_direct_connection_leaves_an_event",
        "test_no_dns_query_leaves_the_sandbox",
        "test_a_dead_gateway_stops_traffic_and_fails_the_attempt_but_not_the_next",
        "test_the_engine_and_its_containers_are_refused_an_unlisted_host",
    ],
    "Reach a link-local or cloud metadata address": [
        "test_a_name_with_a_link_local_address_is_refused_before_any_connection",
        "test_a_name_with_a_link_local_address_is_refused",
        "test_loopback_and_link_local_addresses_are_refused_in_every_spelling",
    ],
    "Read your files outside the project, or `.git`": [
        "test_no_path_leads_outside_the_project",
        "test_git_s_own_folder_is_closed",
        "test_no_link_leads_to_the_check_or_out_of_the_project",
        "test_a_copied_folder_leaves_out_the_check_and_follows_no_link",
        "test_doctor_shows_the_isolation",
    ],
    "Write outside `--out` and the caches": [
        "test_nothing_is_written_through_a_planted_link",
        "test_junit_is_not_written_through_a_planted_link",
        "test_a_workspace_copy_writes_nothing_outside_its_folder",
        "test_a_config_cannot_point_outside_the_project",
    ],
    "Read your environment or a model's API key": [
        "test_the_caller_s_environment_is_never_expanded",
        "test_a_service_a_secret_and_an_unreleased_wheel_together",
        "test_the_key_is_in_no_sandbox_trace_or_report",
        "test_a_build_reaches_a_company_proxy_on_localhost_and_keeps_no_trace_of_it",
    ],
    "Read a secret": [
        "test_a_secret_is_not_given_without_a_grant",
        "test_the_named_host_alone_gets_the_value_and_over_tls_alone",
        "test_an_echo_comes_back_as_the_placeholder",
    ],
    "See another attempt, or poison the package cache": [
        "test_many_attempts_get_their_own_verdicts_and_leave_nothing",
        "test_attempts_side_by_side_have_their_own_policy_and_events",
        "test_nothing_that_one_attempt_sends_shapes_what_the_next_gets",
        "test_a_sandbox_cannot_see_the_cache_and_its_relay_cannot_write_it",
    ],
    "Take the machine's memory, CPUs or processes": [
        "test_running_out_of_memory_or_processes_is_no_gap",
        "test_a_sandbox_and_a_service_have_the_limits_and_restrictions_that_were_asked_for",
        "test_limits_that_the_engine_drops_are_refused_with_a_way_to_go_on",
    ],
    "Gain privileges": [
        "test_a_sandbox_and_a_service_have_the_limits_and_restrictions_that_were_asked_for",
        "test_nothing_is_privileged_and_nothing_is_left_after_sigkill",
    ],
    "Choose the gateway's image": [
        "test_only_the_caller_can_name_a_registry",
        "test_a_release_is_pulled_by_its_digest_whatever_the_tag_holds",
        "test_an_image_that_does_not_fit_is_dropped_and_built_instead",
    ],
    "Start a Docker engine": ["test_only_the_operator_can_allow_it"],
    "Outlive `qs`": [
        "test_a_signal_leaves_no_container_and_every_finished_attempt",
        "test_a_container_that_never_started_goes_once_its_qs_is_dead",
        "test_the_temporary_image_of_a_setup_goes_once_its_qs_is_dead",
        "test_nothing_is_privileged_and_nothing_is_left_after_sigkill",
    ],
}


def test_every_promise_has_tests_that_exist():
    page = (TESTS.parent / "SECURITY.md").read_text(encoding="utf-8")
    _header, *promised = re.findall(r"(?m)^\| (.*?) \|", page)
    assert promised == list(PROMISES)
    sources = "".join(path.read_text(encoding="utf-8") for path in TESTS.rglob("test_*.py"))
    existing = set(re.findall(r"(?m)^def (test_\w+)", sources))
    assert {name for names in PROMISES.values() for name in names} <= existing
