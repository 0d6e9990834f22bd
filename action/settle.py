"""Sets the status to `error` where council could not: it was killed, or never got as far as starting.

Without this a killed run stays pending, and a pull request whose base was changed keeps the green of its
old diff. It uses the standard library alone, since a failed install is one of the cases.
"""

import json
import os
import urllib.request
from pathlib import Path
from typing import Any

ENV = os.environ


def call(path: str, body: object = None) -> Any:
    request = urllib.request.Request(
        f"{ENV['GITHUB_API_URL']}/repos/{ENV['GITHUB_REPOSITORY']}/{path}",
        data=json.dumps(body).encode() if body else None,
        headers={"Content-Type": "application/json", "X-GitHub-Api-Version": "2022-11-28"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {ENV['GITHUB_TOKEN']}")
    with urllib.request.urlopen(request, timeout=20) as response:
        return json.load(response)


def settle(event: dict[str, Any], context: str, run_url: str) -> None:
    request = event.get("pull_request")
    own = request["head"]["sha"] if request else event.get("merge_group", {}).get("head_sha")
    heads = {own} - {None}
    if numbered := request or event.get("issue"):  # council reviews the head of the moment
        heads.add(call(f"pulls/{numbered['number']}")["head"]["sha"])

    started, unsettled = False, []
    for head in heads:
        statuses = [
            each for each in call(f"commits/{head}/statuses?per_page=100") if each["context"] == context
        ]
        started |= any(status.get("target_url") == run_url for status in statuses)
        if statuses and (statuses[0]["state"], statuses[0].get("target_url")) == ("pending", run_url):
            unsettled.append(head)
    if own and not started:  # a comment has no head of its own, and changes no diff
        unsettled.append(own)

    description = "INCONCLUSIVE: the job ended without a verdict. Run it again."
    for head in unsettled:
        call(
            f"statuses/{head}",
            {"state": "error", "context": context, "description": description, "target_url": run_url},
        )


def main() -> None:
    with Path(ENV["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write("verdict=INCONCLUSIVE\n")  # unless the report has one
    run = f"{ENV['GITHUB_SERVER_URL']}/{ENV['GITHUB_REPOSITORY']}/actions/runs/{ENV['GITHUB_RUN_ID']}"
    event = json.loads(Path(ENV["GITHUB_EVENT_PATH"]).read_bytes())
    try:
        settle(event, ENV["CONTEXT"], f"{run}/attempts/{ENV.get('GITHUB_RUN_ATTEMPT', '1')}")
    except OSError as error:  # a fork's token cannot write
        print(f"The status could not be set: {error}")


if __name__ == "__main__":
    main()
