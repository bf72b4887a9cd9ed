/** Requests to the server. */

const TIMEOUT_MILLISECONDS = 60_000;

/** Fetch `url`, and throw an Error with a message for the user unless the request succeeds. */
export async function fetchOrThrow(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS), ...options });
  } catch {
    throw new Error("The server did not answer. Start it again, and retry.");
  }
  if (!response.ok) {
    const content = await response.json().catch(() => ({}));
    throw new Error(content.error ?? `The server answered with status ${response.status}.`);
  }
  return response;
}

/** A client whose every request names the project that the page was opened on. */
export class ProjectClient {
  #baseUrl;

  constructor(projectId) {
    this.#baseUrl = `annotate/projects/${projectId}`;
  }

  /** Send `body` as JSON, and return the parsed response. */
  async request(method, path, body) {
    const response = await fetchOrThrow(`${this.#baseUrl}/${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    return response.json();
  }

  /** Download the labeled sentences, and return the file's name and the server's notice. */
  async downloadExport(format) {
    const url = `${this.#baseUrl}/export?${new URLSearchParams({ format })}`;
    const response = await fetchOrThrow(url, { signal: null });
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition").split('"')[1];
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), TIMEOUT_MILLISECONDS);
    return {
      filename: link.download,
      notice: decodeURIComponent(response.headers.get("Onoma-Notice") ?? ""),
    };
  }
}
