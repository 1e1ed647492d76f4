"""The page's style sheet and script. Without the script the page still reads well, and its links still work."""

# The summary and the document scroll apart, so a jump to the source never moves the summary from under the pointer.
STYLE = """
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 84rem; height: 100vh; height: 100dvh; background: #fff; color: #1c2330;
       font: 16px/1.6 system-ui, sans-serif; overflow-wrap: anywhere;
       display: grid; grid-template: auto minmax(0, 1fr) / minmax(0, 2fr) minmax(0, 3fr) }
h1 { grid-column: 1 / -1; margin: 0; padding: .7rem 1.5rem; font-size: 1.25rem; border-bottom: 1px solid #d8dde5;
     white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
h2 { margin: 1rem 0 0; font-size: 1.05rem }
h3 { margin: 1rem 0 0; font-size: 1rem }
p { margin: .6rem 0 }
a { color: inherit; text-decoration: none }
.note, .draft h3 { margin: .2rem 0; color: #566072; font-size: .85rem }
.notice { display: block; margin: .6rem 0; padding: .4rem .7rem; background: #eef1f5; color: #1c2330;
          border-left: 4px solid #566072; font: .9rem/1.4 system-ui, sans-serif }
#result, #document { overflow-y: auto; padding: 0 1.5rem 1rem }
#source { display: flex; flex-direction: column; min-height: 0; border-left: 1px solid #d8dde5 }
#source header { position: relative; padding: 0 1.5rem .3rem; border-bottom: 1px solid #d8dde5 }
#back { position: absolute; top: .6rem; right: 1rem; padding: .2rem .6rem; font: .85rem/1.4 system-ui }
#document.partly-read { color: #6b7280 }
#document .item { margin: .3rem 0; padding-inline-start: 1.2em; text-indent: -1.2em }
#document .heading { font-weight: 600 }
#document span[id] { color: #1c2330; background: rgb(255 166 0 / calc(.55 * var(--shade, 0))) }
#document.pointed span[id] { background: rgb(255 166 0 / var(--pointed, 0)) }
.near { background: linear-gradient(to right, rgb(255 166 0 / .05), rgb(255 166 0 / .55)) }
mark, .chosen, .copied { background: #dcebff; color: #1c2330; border-bottom: 2px solid #2f6fd0 }
mark { cursor: pointer }
.generated { background: #f3e0ff; border-bottom: 2px dotted #8a2fc2; font-style: italic }
[data-number]::before { content: attr(data-number); margin-inline-end: .4em; padding: .05em .45em; border-radius: 1em;
                        background: #2f6fd0; color: #fff; font-size: .8rem; font-weight: 600 }
#summary { font-size: 1.05rem }
#summary.words { line-height: 1.9 }
#summary .sentence { display: block; margin: .5rem -.5rem; padding: .3rem .5rem; border-radius: 4px }
#summary .sentence:hover, #summary .sentence.current { background: #dcebff }
.current, #document :target { outline: 2px solid #1c2330; outline-offset: 1px }
:focus-visible { outline: 3px solid #2f6fd0; outline-offset: 1px }
#document:focus-visible, #result:focus-visible { outline-offset: -3px }
.draft { margin-top: .7rem; font-size: .9rem }
del, ins { margin: 0 .1em; padding: 0 .15em; border-radius: 3px }
del { background: #ffe1e1; color: #8f1d1d }
ins { background: #dcf5e0; color: #14591f }
#map { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); gap: .4rem }
#map div div { height: 16px; font-size: 12px; line-height: 16px; text-align: end; white-space: nowrap;
               overflow: hidden; text-overflow: ellipsis }
#map svg { width: 100%; background: #f6f7f9 }
#map rect { fill: #b34700; stroke: #b34700; stroke-width: 1px; vector-effect: non-scaling-stroke }
@media (max-width: 48rem) and (min-height: 26rem) {
  body { grid-template: auto fit-content(38%) minmax(0, 1fr) / minmax(0, 1fr); font-size: 15px }
  h1 { padding: .4rem 1rem; font-size: 1rem }
  h2 { margin-top: .5rem }
  #summary { font-size: inherit }
  #result, #document, #source header { padding-inline: 1rem }
  #source { border-left: 0; border-top: 3px solid #566072 }
  #back { top: .2rem }
}
@media print {
  body, #source { display: block; height: auto; border: 0; print-color-adjust: exact }
  #back { display: none }
}
"""

SCRIPT = """
const pane = document.getElementById("document"), back = document.getElementById("back");
const sourceOf = link => document.getElementById(link.getAttribute("href").slice(1));
let pinned = null, shown = null;

function show(link) {
  for (const [each, on] of [[shown, false], [link, true]]) {
    if (!each) continue;
    each.classList.toggle("current", on);
    sourceOf(each).classList.toggle("current", on);
    for (const [at, weight] of JSON.parse(each.dataset.attention || "[]"))
      document.getElementById("s" + at)?.style.setProperty("--pointed", on ? Math.sqrt(weight) : 0);
  }
  pane.classList.toggle("pointed", Boolean(link?.dataset.attention));
  shown = link;
}

function pin(link) {
  show(pinned = link);
  back.hidden = !link;
  if (!link) return;
  // By hand, because scrollIntoView would also scroll a notebook that holds the page.
  const place = sourceOf(link).getBoundingClientRect(), frame = pane.getBoundingClientRect();
  pane.scrollTop += place.top - frame.top - Math.max((frame.height - place.height) / 2, 8);
}

for (const link of document.querySelectorAll("#summary a[href]")) {
  const source = sourceOf(link);
  link.onmouseenter = () => show(pinned || link);
  link.onmouseleave = () => show(pinned);
  link.onfocus = () => pin(link);
  link.onclick = event => {
    event.preventDefault();  // In a notebook's frame the link would load the notebook.
    pin(link);
    source.focus({preventScroll: true});
  };
  source.tabIndex = source.tagName === "MARK" ? 0 : -1;
  source.onclick = source.onkeydown = event => {
    if (event.type === "keydown" ? event.key !== "Enter" : !getSelection().isCollapsed) return;
    event.preventDefault();
    (pinned && sourceOf(pinned) === source ? pinned : link).focus();  // Several words may share a source.
  };
}
back.onclick = () => pinned.focus();
document.onkeydown = event => {
  if (event.key !== "Escape" || !pinned) return;
  if (document.activeElement === pinned) pin(null);
  else pinned.focus();
};
"""
