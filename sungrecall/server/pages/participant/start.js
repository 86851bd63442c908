// Loads the page, or says why it can't be. This file alone is written so that any browser can run it.

(function () {
  var IN_ENGLISH = {
    not_loaded: "The page could not be loaded",
    not_loaded_text: "Please check the connection, and try again.",
    old_browser: "This browser is too old for this study",
    old_browser_text: "Please open the link in an up-to-date Chrome, Edge, Firefox or Safari.",
    try_again: "Try again",
  };

  function add(tag, className, words) {
    var element = document.getElementById("screen").appendChild(document.createElement(tag));
    element.className = className;
    element.textContent = words;
    return element;
  }

  function show(problem, texts) {
    document.getElementById("screen").textContent = "";
    add("h1", "", texts[problem]);
    add("p", "lead", texts[problem + "_text"]);
    if (problem !== "not_loaded") return;
    add("button", "primary", texts.try_again).onclick = function () {
      location.reload();
    };
  }

  function explain(problem) {
    if (document.body.hasAttribute("data-screen")) return; // the page is up, and speaks for itself
    show(problem, IN_ENGLISH);
    var request = new XMLHttpRequest();
    request.open("GET", "/api/kiosk");
    request.onload = function () {
      if (request.status === 200 && !document.body.hasAttribute("data-screen")) show(problem, JSON.parse(request.responseText).texts);
    };
    request.send();
  }

  // Safari has had all of these since 16.4, which is also when it let a page be heard with the silent switch on.
  var isNewEnough =
    window.matchMedia && matchMedia("(width >= 0px)").matches && window.HTMLDialogElement && [].at &&
    window.AbortSignal && AbortSignal.timeout && AbortSignal.prototype.throwIfAborted &&
    CanvasRenderingContext2D.prototype.roundRect;
  if (!isNewEnough) return explain("old_browser");

  function failed() {
    explain("not_loaded");
  }
  var PATIENCE_MS = 10000;
  var script = document.createElement("script");
  script.type = "module";
  script.src = "/pages/participant/main.js";
  script.onerror = failed;
  addEventListener("error", failed);
  addEventListener("unhandledrejection", failed);
  setTimeout(failed, PATIENCE_MS);
  document.head.appendChild(script);
})();
