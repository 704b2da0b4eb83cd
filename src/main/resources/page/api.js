// The actuator endpoints, which are all that the page knows of the service.
const { useEffect, useState } = preactHooks;

// Made without the credentials that the page's own address may hold, which fetch refuses.
const ROOT = new URL('actuator/', location.origin + location.pathname);

/** Longer than the service waits for its database, so that the service's own error arrives first. */
const READ_MILLIS = 15000;

/** The web server refuses these in a path, before the service could say why. */
const UNUSABLE_NAME = /%(2F|5C|25|3B|[01].|7F)|\/\.\.?$/;

const sleepingPolls = new Set();

/** When the last write ended. An answer that was asked for before then may not show its effect. */
export let writtenAt = 0;

export const route = (...parts) => parts.map(encodeURIComponent).join('/');

async function whyNoAnswer(error, path) {
  // This endpoint needs no database, so it tells a service that waits from one that is gone.
  const waits = error.name === 'TimeoutError' && path !== 'user' && await call('GET', 'user').catch(() => false);
  return waits ? 'The service is running, but its answer has not come. The views’ database may be away or busy.' : 'The service does not answer.';
}

/** Resolves to the answer, or rejects with an error that has the refusal's message, code, line and column. */
export async function call(method, path, body, patience = READ_MILLIS) {
  if (UNUSABLE_NAME.test(path)) throw new Error('A name cannot be . or .., and cannot contain a slash, a backslash, %, ; or a control character.');
  const response = await fetch(new URL(path, ROOT), {
    method,
    // A write may wait for a task. A read that hangs must not leave the page looking current.
    signal: method === 'GET' ? AbortSignal.timeout(patience) : undefined,
    headers: { 'Content-Type': 'application/json', Accept: 'application/json' },
    body: method === 'POST' ? JSON.stringify(body ?? {}) : undefined,
  }).catch(async error => {
    throw new Error(await whyNoAnswer(error, path));
  });
  const answer = await response.json().catch(() => null);
  if (method !== 'GET') {
    writtenAt = Date.now();
    sleepingPolls.forEach(wake => wake());
  }
  if (!response.ok) {
    throw Object.assign(new Error(`The service answered with the HTTP status ${response.status}.`), answer);
  }
  if (answer == null) {
    throw new Error('The service’s answer was cut off.');
  }
  return answer;
}

/** Resolves after so long, or after the next write. */
const sleep = millis => new Promise(resolve => {
  const wake = () => resolve(sleepingPolls.delete(wake));
  sleepingPolls.add(wake);
  setTimeout(wake, millis);
});

/** The latest answer of a route and when it was asked for, and the latest error if there has been no answer since. Each call waits for the one before. */
export function usePolled(path, millis = 1000) {
  const [latest, setLatest] = useState({});
  useEffect(() => {
    let stopped = false;
    async function poll() {
      while (!stopped) {
        const at = Date.now();
        const hidden = document.hidden;
        if (!hidden) {
          const next = await call('GET', path, null, Math.max(millis, READ_MILLIS))
            .then(data => ({ data, at, error: null }), error => ({ error: error.message, code: error.code }));
          if (!stopped) setLatest(before => ({ ...before, ...next }));
        }
        if (hidden || at >= writtenAt) await sleep(hidden ? 1000 : millis);
      }
    }
    poll();
    return () => {
      stopped = true;
    };
  }, [path, millis]);
  return latest;
}
