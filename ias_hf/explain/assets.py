"""The page's style sheet and script. The page reads well without the script, which only adds highlighting."""

STYLE = """
body { max-width: 76rem; margin: 0 auto; padding: 1rem 1.5rem; background: #fff; color: #1c2330;
       font: 16px/1.6 system-ui, sans-serif }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 0 2.5rem }
h1 { margin: 0; font-size: 1.4rem }
h2 { margin: 1rem 0 0; font-size: 1.1rem; border-bottom: 1px solid #d8dde5 }
h3 { margin: .6rem 0 0; font-size: .85rem; color: #566072 }
p { margin: .4rem 0 }
a { color: inherit; text-decoration: none }
.note { color: #566072; font-size: .85rem }
.text { white-space: pre-wrap; overflow-wrap: anywhere }
.draft, #source { font-size: .9rem }
.copied { background: #dcebff; border-bottom: 2px solid #2f6fd0 }
.generated { background: #f3e0ff; border-bottom: 2px dotted #8a2fc2; font-style: italic }
del { background: #ffe1e1; color: #8f1d1d }
ins { background: #dcf5e0; color: #14591f }
#summary { font-size: 1.1rem; line-height: 1.8 }
#source { max-height: 75vh; overflow-y: auto; padding: 2px }
#source span { background: rgb(255 166 0 / calc(.7 * var(--total, 0))) }
#source.pointed span { background: rgb(255 166 0 / var(--pointed, 0)) }
#source .origin, #source :target, #summary a:hover { outline: 2px solid #1c2330 }
svg { width: 100%; background: #f6f7f9 }
svg text { font-size: 10px; text-anchor: end; fill: #1c2330 }
svg rect { fill: #b34700 }
"""

SCRIPT = """
const source = document.getElementById("source");
for (const word of document.querySelectorAll("#summary a[href]")) {
  const origin = source.querySelector(word.getAttribute("href"));
  const point = on => {
    source.classList.toggle("pointed", on);
    origin.classList.toggle("origin", on);
    for (const [at, weight] of JSON.parse(word.dataset.attention))
      source.children[at].style.setProperty("--pointed", on ? Math.sqrt(weight) : 0);
  };
  word.onmouseenter = word.onfocus = () => point(true);
  word.onmouseleave = word.onblur = () => point(false);
  word.onclick = event => {
    event.preventDefault();  // In a notebook's frame the link would load the notebook.
    origin.scrollIntoView({block: "nearest"});
  };
}
"""
