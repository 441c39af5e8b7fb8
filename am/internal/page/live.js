// Keeps the page up to date in place, and says how the job has ended. The other half is in viewers.go.
const body = document.body;
const pause = /** @type {HTMLButtonElement} */ (document.getElementById("pause"));
const lost = /** @type {HTMLElement} */ (document.getElementById("lost"));
let request = new AbortController();

/** @returns {boolean} */
function isLive() {
  return body.dataset.live === "true";
}

/** @returns {boolean} */
function isPaused() {
  return sessionStorage.getItem("bobbin paused") === "true";
}

/** @returns {void} */
function labelPause() {
  pause.textContent = isPaused() ? "Resume updates" : "Pause updates";
}

/**
 * Two nodes with one key stand for the same thing.
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
  return node.nodeName + (node instanceof Element ? node.id || node.getAttribute("href") || "" : "");
}

/**
 * Makes a node like a fresh one with as few changes as it can, which keeps the focus, the selection and the scroll positions.
 * @param {Node} node
 * @param {Node} fresh
 * @returns {void}
 */
function update(node, fresh) {
  if (!(node instanceof Element && fresh instanceof Element)) {
    const selection = getSelection();
    const selected = selection && !selection.isCollapsed && selection.containsNode(node, true);
    if (node.nodeValue !== fresh.nodeValue && (!selected || !isLive())) {
      node.nodeValue = fresh.nodeValue;
    }
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) {
      continue; // The viewer opens and closes details.
    }
    if (value === null) {
      node.removeAttribute(name);
    } else {
      node.setAttribute(name, value);
    }
  }
  updateChildren(node, fresh);
}

/**
 * @param {Element} parent
 * @param {Element} fresh
 * @returns {void}
 */
function updateChildren(parent, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of parent.childNodes) {
    const alike = unused.get(keyOf(child)) ?? [];
    alike.push(child);
    unused.set(keyOf(child), alike);
  }
  const children = [...fresh.childNodes].map((child) => {
    const old = unused.get(keyOf(child))?.shift();
    if (old) {
      update(old, child);
    }
    return old ?? child;
  });
  for (const child of [...unused.values()].flat()) {
    child.remove();
  }
  // A node that moves loses the focus and the selection, so the others move around it.
  let next = parent.firstChild;
  for (const child of children) {
    if (child.parentNode === parent && (child.contains(document.activeElement) || getSelection()?.containsNode(child, true))) {
      while (next && next !== child) {
        const passed = next;
        next = next.nextSibling;
        passed.remove();
      }
    }
    if (child === next) {
      next = child.nextSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}

/** @returns {Promise<void>} */
async function fetchNews() {
  const url = new URL(location.href);
  url.searchParams.set("wait", isPaused() || document.hidden ? "end" : "news");
  request = new AbortController();
  const reply = await fetch(url, { signal: request.signal });
  if (reply.status !== 204) {
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const [main, freshMain] = [document.querySelector("main"), fresh.querySelector("[data-live] > main")];
    if (!main || !freshMain) {
      throw new Error("the answer is not the job's page");
    }
    [body.dataset.live, document.title] = [fresh.body.dataset.live, fresh.title];
    update(main, freshMain);
  }
  lost.hidden = true;
}

/**
 * A master that YARN kills has no last word, but the ResourceManager is usually at the proxy's address.
 * @returns {Promise<void>}
 */
async function askYARN() {
  const application = /^\/proxy\/(application_\d+_\d+)/.exec(location.pathname);
  if (!application) {
    return;
  }
  const reply = await fetch(`/ws/v1/cluster/apps/${application[1]}${location.search}`, {
    headers: { Accept: "application/json" },
  });
  /** @type {{app: {finalStatus: string, diagnostics: string}}} */
  const { app } = await reply.json();
  const badge = document.querySelector("h1 .badge");
  if (app.finalStatus !== "UNDEFINED" && badge && lost.firstChild) {
    const state = app.finalStatus.toLowerCase();
    [body.dataset.live, badge.textContent, badge.className] = ["false", state, `badge ${state}`];
    document.title = document.title.replace(/running$/, state);
    lost.className = `banner ${state}`;
    lost.firstChild.nodeValue = `The job has ended, and the figures below are from before that. YARN says ${state}. `;
    lost.firstChild.nodeValue += `${app.diagnostics.split("\n")[0]} `;
  }
}

/** @returns {Promise<void>} */
async function follow() {
  while (isLive()) {
    try {
      await fetchNews();
    } catch {
      if (!request.signal.aborted) {
        lost.hidden = false;
        await Promise.allSettled([askYARN(), new Promise((resolve) => setTimeout(resolve, 1000))]);
      }
    }
  }
}

pause.addEventListener("click", () => {
  sessionStorage.setItem("bobbin paused", String(!isPaused()));
  labelPause();
  request.abort();
});
document.addEventListener("visibilitychange", () => request.abort());
labelPause();
pause.hidden = false;
follow();
