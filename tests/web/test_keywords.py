import re

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1) &"


def test_the_api_answers_and_refuses(client, article, demo_run):
    def post(**question):
        return client.post("/api/keywords", json=question)

    given = article["author_keywords"]
    answer = post(abstract=article["abstract"], keywords=given).json()
    assert answer == post(abstract=article["abstract"], keywords="; ".join(given)).json()
    assert [advice["keyword"] for advice in answer["keywords"]] == given
    assert (answer["run"], bool(answer["suggestions"])) == (demo_run.id, True)
    refused = post(keywords=given)
    assert (refused.status_code, refused.json()["detail"][:21]) == (422, "The abstract is empty")
    assert post(abstract=article["abstract"], suggestions=1000).status_code == 422


def check(page, app_url, article, keywords):
    page.goto(f"{app_url}/keywords")
    page.get_by_label("Abstract", exact=True).fill(article["abstract"])
    page.locator("[name=keywords]").fill(keywords)
    page.get_by_role("button", name="Check manuscript").click()


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_the_advice_leads_with_what_needs_a_look(app_url, page, article, check_layout):
    own = article["author_keywords"]
    given = [*own, own[0].upper(), "xqzvwk" * 15, MARKUP]
    check(page, app_url, article, "; ".join(given))
    expect(page.locator("#panel > *").first).to_contain_text(
        f"of {len(given)} keywords need a look"
    )
    expect(page.locator("#given li").first).to_have_class("flagged")
    expect(page.locator("#given li", has_text=f"repeats “{own[0]}”")).to_have_count(1)
    expect(page.locator("#given")).to_contain_text(MARKUP)
    expect(page.locator("#kdr")).to_contain_text("Keyword Distance Ratio")
    page.get_by_text("Each keyword's distance").click()
    check_layout()


def test_adding_keeps_edits_and_two_quick_adds_keep_both(app_url, page, article):
    check(page, app_url, article, "first")
    buttons = page.locator("#suggestions button")
    expect(buttons.nth(1)).to_be_visible()
    suggested = page.locator("#suggestions strong").all_inner_texts()[:2]
    page.locator("[name=keywords]").fill("first, edited since")
    buttons.nth(1).focus()
    buttons.evaluate_all("all => all.slice(0, 2).forEach(button => button.click())")
    expect(page.locator("#given li")).to_have_count(4)
    kept = page.locator("[name=keywords]").input_value().split("; ")
    assert (kept[:2], set(kept[2:])) == (["first", "edited since"], set(suggested))
    expect(page.locator("#panel:focus-within")).to_have_count(1)


def test_a_misspelt_keyword_is_replaced_by_its_usual_form(app_url, page, article):
    usual = max(article["author_keywords"], key=len)
    check(page, app_url, article, f"{usual[:-3]}{usual[-2:]}; kept")
    page.get_by_role("button", name=f"Use {usual}").click()
    expect(page.locator("[name=keywords]")).to_have_value(re.compile(f"^{usual}; kept$", re.I))
