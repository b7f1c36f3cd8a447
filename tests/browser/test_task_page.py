import gzip
from itertools import count

import pytest
from browsers import PHONE, box, drag, faults, middle
from playwright.sync_api import expect
from servers import installation, wait_for

CHOICE = {"kind": "choice", "labels": ["pos", "neg"]}
SPANS = {"kind": "spans", "labels": ["person", "place"]}
numbers = count()


@pytest.fixture(scope="module")
def ccf(tmp_path_factory, browser):
    with installation(tmp_path_factory.mktemp("server")) as made:
        made.token = made.run("account", "owner", "--token").strip()
        made.start()
        yield made


class Project:
    def __init__(self, ccf, texts, question, start=True, **settings):
        self.ccf, self.name = ccf, f"p{next(numbers)}"
        asked = {"prompt": "Which?", "model": "none", "overlap": 1} | question
        ccf.call("projects", ccf.token, {"name": self.name, "questions": {"q": asked}} | settings)
        self.call("items", {"items": [{"text": text} for text in texts]})
        self.workers = self.call("workers", {"count": 2})["invitations"]
        self.link = self.workers[0]["link"]
        if start:
            self.call("start")

    def call(self, path, body=None, method="POST"):
        return self.ccf.call(f"projects/{self.name}/{path}".rstrip("/"), self.ccf.token, body, method)

    def values(self):
        return [
            one["result"] and one["result"]["value"] for one in self.call("questions/q/items", method="GET")["results"]
        ]

    def expect(self, *values):
        try:
            wait_for(lambda: self.values() == list(values), 20)
        finally:
            assert self.values() == list(values)


def showing(page, text):
    expect(page.locator("#item .text")).to_have_text(text)


def test_one_key_or_click_answers_and_undo_corrects(ccf, open_page):
    project = Project(ccf, ["one", "two", "three"], CHOICE)
    page = open_page(project.link)
    showing(page, "one")
    expect(page.get_by_role("timer")).to_contain_text("left")
    page.keyboard.press("1")
    showing(page, "two")
    page.keyboard.press("u")
    showing(page, "one")
    page.keyboard.press("2")
    showing(page, "two")
    page.get_by_role("button", name="pos").dblclick()
    showing(page, "three")
    project.expect("neg", "pos", None)
    expect(page.locator("#answered")).to_have_text("2 answered")
    assert project.call("status", method="GET")["answers"] == 2


def test_the_next_task_shows_before_the_server_replies(ccf, open_page):
    page = open_page(Project(ccf, ["one", "two"], CHOICE).link)
    showing(page, "one")
    page.route("**/answer/", lambda route: None)  # never answered
    page.keyboard.press("1")
    showing(page, "two")


def test_skip_report_and_return(ccf, open_page):
    project = Project(ccf, ["one", "two", "three"], CHOICE)
    page = open_page(project.link)
    showing(page, "one")
    page.keyboard.press("s")
    showing(page, "two")
    page.get_by_role("button", name="Something is wrong").click()
    page.keyboard.type("is 1 word")
    page.get_by_role("button", name="Report and skip").click()
    showing(page, "three")
    page.get_by_role("button", name="Return and stop").click()
    expect(page.locator("#idle")).to_contain_text("You have stopped")

    def states():
        found = [project.call(f"questions/q/items/{n}", method="GET")["assignments"][0] for n in range(3)]
        return [(one["state"], one["problem"]) for one in found]

    wait_for(lambda: states() == [("skipped", ""), ("skipped", "is 1 word"), ("returned", "")], 20)


@pytest.mark.parametrize(
    ("text", "first", "last", "span"),
    [
        ("😀𠮷张三", (4, 5), (5, 6), [2, 4]),
        ("👩\u200d💻 Li", (6, 7), (7, 8), [4, 6]),
        ("👩\u200d💻 Li", (0, 5), (7, 8), [0, 6]),
        ("甲\r\n上海", (3, 4), (4, 5), [3, 5]),
        ("New\nYork", (0, 1), (7, 8), [0, 8]),
        ("in Oslo now", (2, 3), (7, 8), [3, 7]),
    ],
)
def test_a_drag_marks_whole_characters_in_code_points(ccf, open_page, text, first, last, span):
    project = Project(ccf, [text], SPANS)
    page = open_page(project.link)
    drag(page, first, last)
    page.keyboard.press("Enter")
    project.expect([[*span, "person"]])


def test_spans_by_keyboard_alone(ccf, open_page):
    project = Project(ccf, ["Ada Roe left New York", "nothing"], SPANS)
    page = open_page(project.link)
    showing(page, "Ada Roe left New York")
    keys = "ArrowRight Shift+ArrowRight 1 ArrowRight 2 Backspace ArrowRight Shift+ArrowRight 2 Enter"
    for key in keys.split():
        page.keyboard.press(key)
    showing(page, "nothing")
    page.get_by_role("button", name="Nothing to mark").click()
    project.expect([[0, 7, "person"], [13, 21, "place"]], [])


def test_two_taps_make_a_span_on_a_phone_with_submit_in_view(ccf, open_page):
    project = Project(ccf, ["我住在北京。" + "这里的秋天很长。" * 80], SPANS)
    page = open_page(project.link, locale="zh-CN", **PHONE)
    page.get_by_role("button", name="place").tap()
    for start in (3, 4):
        page.touchscreen.tap(*middle(box(page, start, start + 1)))
    expect(page.locator("mark")).to_have_text("北京")
    expect(page.get_by_role("button", name="提交")).to_be_in_viewport(ratio=1)
    assert faults(page) == []
    page.get_by_role("button", name="提交").tap()
    project.expect([[3, 5, "place"]])


def test_a_mark_keeps_right_to_left_words_in_order(ccf, open_page):
    project = Project(ccf, ["אחת שתיים שלוש"], SPANS)
    page = open_page(project.link)
    page.mouse.dblclick(*middle(box(page, 4, 9)))
    expect(page.locator("mark")).to_have_text("שתיים")
    assert box(page, 0, 3)["x"] > box(page, 4, 9)["x"] > box(page, 10, 14)["x"]
    page.keyboard.press("Enter")
    project.expect([[4, 9, "person"]])


def test_a_draft_and_an_unsent_answer_survive_a_reload_a_lost_connection_and_a_new_link(ccf, open_page):
    project = Project(ccf, ["Ada met Bo", "later"], SPANS)
    page = open_page(project.link)
    drag(page, (0, 1), (2, 3))
    drag(page, (8, 9), (9, 10))
    worker = project.call("workers", method="GET")["results"][0]["id"]
    link = project.call(f"workers/{worker}/link")["link"]
    page.reload()
    expect(page.locator("#idle")).to_contain_text("This link does not work")
    page.goto(link)
    expect(page.locator("mark")).to_have_text(["Ada", "Bo"])
    page.route("**/answer/", lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("No connection")
    page.goto("about:blank")
    page.unroute("**/answer/")
    page.goto(link)
    showing(page, "later")
    project.expect([[0, 3, "person"], [8, 10, "person"]], None)


def test_a_late_worker_is_told_why_their_answer_did_not_count(ccf, open_page):
    project = Project(ccf, ["one"], CHOICE, lease_minutes=0.03)
    page = open_page(project.link)
    expect(page.locator("#notices")).to_contain_text("Time is up")
    token = project.workers[1]["token"]
    assignment = wait_for(lambda: ccf.call(f"projects/{project.name}/next", token)["assignment"])
    ccf.call(f"assignments/{assignment['id']}/answer", token, {"value": "neg"})
    page.keyboard.press("1")
    expect(page.locator("#notices")).to_contain_text("went to somebody else")
    project.expect("neg")


def test_an_idle_worker_is_told_why_and_resumes_and_sees_a_renamed_label(ccf, open_page):
    project = Project(ccf, ["one", "two", "three"], CHOICE, start=False)
    page = open_page(project.link)
    expect(page.locator("#idle")).to_contain_text("The project is paused")
    project.call("start")
    showing(page, "one")
    project.call("questions/q/rename-label", {"old": "pos", "new": "positive"})
    for text in ("two", "three"):
        page.keyboard.press("1")
        showing(page, text)
    page.get_by_role("button", name="positive").click()
    project.expect("positive", "positive", "positive")
    expect(page.locator("#idle")).to_contain_text("The project is finished")


def test_instructions_and_practice_come_first_and_cost_nothing(ccf, open_page):
    lessons = {
        "examples": [{"text": "lovely", "value": "pos"}],
        "practice": [{"text": "not bad", "value": "pos", "why": "Two negatives cancel."}],
        "descriptions": {"pos": "It praises"},
    }
    project = Project(ccf, ["real"], CHOICE | lessons, instructions="Read <b>all</b> of it.")
    page = open_page(project.link, color_scheme="dark")
    for words in ("Read <b>all</b> of it.", "It praises", "lovely"):
        expect(page.get_by_role("dialog")).to_contain_text(words)
    assert faults(page) == []
    page.get_by_role("button", name="Start").click()
    showing(page, "not bad")
    page.keyboard.press("2")
    expect(page.locator("#feedback")).to_contain_text("Not quite")
    expect(page.locator("#feedback")).to_contain_text("Two negatives cancel.")
    page.keyboard.press("Enter")
    showing(page, "real")
    assert project.call("status", method="GET")["answers"] == 0


def test_many_labels_are_searched_and_their_limit_holds(ccf, open_page):
    labels = [f"article_{number}" for number in range(300, 0, -1)]
    project = Project(ccf, ["a case"], {"kind": "multi", "labels": labels, "max_labels": 2})
    page = open_page(project.link)
    showing(page, "a case")
    for query in ("article 3", "250", "77"):
        page.keyboard.type(query)
        page.keyboard.press("Enter")
    expect(page.locator("#controls")).to_contain_text("At most 2 labels")
    assert faults(page) == []
    page.keyboard.press("Enter")
    project.expect(["article_250", "article_3"])


def test_the_page_weighs_under_60_kb_gzipped(ccf, open_page):
    page, replies = open_page("about:blank"), []
    page.on("response", lambda reply: replies.append(reply))
    page.goto(Project(ccf, ["one"], SPANS).link)
    showing(page, "one")
    assert 5_000 < sum(len(gzip.compress(reply.body())) for reply in list(replies)) < 60_000


def test_a_draft_outlives_its_lease_and_a_return_sent_late_does_not_hide_a_task(ccf, open_page):
    project = Project(ccf, ["Ada met Bo", "two", "three"], SPANS, lease_minutes=0.05)
    page = open_page(project.link)
    drag(page, (0, 1), (2, 3))
    expect(page.locator("#notices")).to_contain_text("Time is up")
    project.call("", {"lease_minutes": 10}, "PATCH")
    page.reload()
    expect(page.locator("mark")).to_have_text("Ada")
    page.keyboard.press("Enter")
    project.expect([[0, 3, "person"]], None, None)
    page.route("**/return/", lambda route: route.abort())
    page.get_by_role("button", name="Return and stop").click()
    page.unroute("**/return/")
    project.call(f"workers/{project.call('workers', method='GET')['results'][1]['id']}/block", {"blocked": True})
    page.reload()
    expect(page.locator("#item .text")).to_be_visible()
