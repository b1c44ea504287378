// While a pane is open the browser's history has one more entry, so that Back closes it and does not leave the page.

const panes = [];
let goingBack = false;

function sync() {
  if (goingBack) return;
  const isOpen = panes.some((pane) => pane.isOpen());
  if (isOpen && !history.state?.pane) history.pushState({ pane: true }, "");
  if (!isOpen && history.state?.pane) {
    goingBack = true;
    history.back();
  }
}

export function closeOnBack(dialog, isOpen = () => dialog.open) {
  panes.push({ dialog, isOpen });
  new MutationObserver(sync).observe(dialog, { attributeFilter: ["open"] });
}

addEventListener("popstate", () => {
  if (!goingBack) panes.findLast((pane) => pane.isOpen())?.dialog.close();
  goingBack = false;
  sync();
});
// After a reload no pane is open yet, though the entry is still there.
if (history.state?.pane) history.replaceState(null, "");
