"""The brief through the API, against the numbers of the other routes."""

import httpx
import pytest

from tests.web.site import HOUR, MUSEUM, NOON, OUTAGE


def brief(watch, *others, method="GET", **parameters):
    parameters["name"] = [one.name for one in (watch, *others)]
    return httpx.request(method, f"{watch.site.url}/api/brief", params=parameters, timeout=120)


@pytest.mark.parametrize("since", ["1h", "24h", "30h", "70d"])
def test_every_count_is_that_of_the_same_range_elsewhere(shared, aged, since):
    for watch in (shared, aged):
        made = brief(watch, since=since).raise_for_status().json()
        ends = {"since": made["since"], "until": made["until"]}
        totals, own = watch.get("totals", **ends), made["subject"]["totals"]
        assert totals == watch.get("totals", since=since)
        assert (own["posts"], own["expired"], own["tone"]) == (
            totals["messages"],
            totals["expired"],
            totals["tone"],
        )
        assert sum(made["volume"]) == own["posts"] > 0
        stories = [story for one in made["lists"] for story in one["stories"]]
        assert stories
        for story in stories:
            same, own = watch.get(f"stories/{story['id']}", **ends)["story"], story["totals"]
            assert story["headline"] == same["headline"]
            assert (own["posts"], own["tone"], own["authors"]) == (
                same["size"],
                same["tone"],
                same["authors"],
            )


def test_only_a_post_moves_the_place_of_last(watch):
    def posts(method):
        return brief(watch, method=method, since="last").json()["subject"]["totals"]["posts"]

    assert [posts("GET"), posts("POST")] == [20, 20]
    watch.post(MUSEUM, 4, NOON + HOUR).settle()
    assert [posts("GET"), posts("POST"), posts("POST")] == [4, 4, 0]


def test_a_file_comes_with_its_name_and_the_competitors(shared, watch):
    answer = brief(shared, watch, format="md", language="ru", timezone="Pacific/Kiritimati")
    assert answer.headers["content-disposition"].endswith("-brief-2015-08-01.md")
    assert OUTAGE in answer.text and f"| {watch.name} | 20 |" in answer.text


@pytest.mark.parametrize(
    "wrong", [{"since": "soon"}, {"timezone": "Mars"}, {"language": "fr"}, {"until": "0"}]
)
def test_a_wrong_parameter_is_refused(shared, wrong):
    assert brief(shared, **wrong).status_code == 422


def test_unknown_names_are_refused(shared):
    api = f"{shared.site.url}/api/brief"
    assert httpx.get(api, params={"name": [shared.name, "nobody"]}).status_code == 404
    assert httpx.delete(f"{api}/schedules/none").status_code == 404
    new = {"names": [shared.name], "at": "08:00", "timezone": "UTC", "destinations": ["elsewhere"]}
    assert "no destination is named" in httpx.post(f"{api}/schedules", json=new).json()["detail"]
