# Replays the quickstart on every merge request. The runner must allow Docker in Docker.
quickstart:
  image: python:3.13
  services:
    - docker:dind
  variables:
    QUICKSTARTED_SOURCE: git+REPOSITORY_URL@COMMIT # this project's repository
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pip install "$QUICKSTARTED_SOURCE"
    - qs run --patch --out results --junit results/junit.xml
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml
