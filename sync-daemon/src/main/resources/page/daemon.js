// Requests to the daemon that served this page.

export const PATIENCE_MILLIS = 5000;

// The token lives only here: in no URL, cookie or storage.
let token = '';

export const useToken = given => token = given;
export const hasToken = () => token !== '';

class Refusal extends Error {
  constructor(code, message) {
    super(message || `The daemon answered ${code}.`);
    this.code = code;
  }
}

async function ask(path, patience, options = {}) {
  const headers = {'X-Bloomgate-Page': '1', ...(token && {Authorization: `Bearer ${token}`})};
  const response = await fetch(path, {...options, headers, signal: AbortSignal.timeout(patience)});
  if (!response.ok) {
    const explained = response.headers.get('Content-Type')?.startsWith('text/plain');
    throw new Refusal(response.status, explained ? await response.text() : '');
  }
  return response.json();
}

export const get = path => ask(path, PATIENCE_MILLIS);
export const post = (path, patience, body) => ask(path, patience, {method: 'POST', body});
export const explanation = failure => failure instanceof Refusal ? failure.message : 'The daemon did not answer.';
