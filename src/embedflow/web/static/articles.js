// The corpus's nearest articles: to the manuscript, and on request to one of those.

import { counted, element, fill } from "/shared/elements.js";
import { articleLink, caution, fault, journalLink, note } from "./parts.js";
import { ask } from "./server.js";

function articleItem(article, isNested) {
  const further = element("div");
  const ontoggle = async () => {
    if (further.hasChildNodes()) return;
    const { value, error } = await ask("/api/similar", { article: article.id, top: 5 });
    fill(further, value ? articleList(value, true) : fault(error));
  };
  return element(
    "li",
    {},
    articleLink(article),
    note(article.journal && [journalLink(article.journal), " · "], `similarity ${article.similarity.toFixed(2)}`),
    !isNested && element("details", { ontoggle }, element("summary", {}, "More like this"), further),
  );
}

function articleList({ reason, articles }, isNested = false) {
  return [reason && caution(reason), element("ol", { class: "similar" }, articles.map((each) => articleItem(each, isNested)))];
}

export function articlesView(answer) {
  const meaning = note("The corpus's nearest articles, by the words of title and abstract. Similarity runs from 0 to 1.");
  return { gist: counted(answer.articles.length, "similar article"), panel: [answer.articles.length > 0 && meaning, articleList(answer)] };
}
