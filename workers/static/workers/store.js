/** What must outlive a reload. Where the browser refuses storage, it lasts as long as the page. */
export function openStore(prefix) {
  const memory = new Map();
  const name = (key) => `ccf/${prefix}/${key}`;
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return undefined;
    }
  };
  return {
    get: (key) => attempt(() => JSON.parse(localStorage.getItem(name(key)))) ?? memory.get(key),
    set(key, value) {
      if (attempt(() => (localStorage.setItem(name(key), JSON.stringify(value)), true))) memory.delete(key);
      else memory.set(key, value);
    },
    remove(key) {
      memory.delete(key);
      attempt(() => localStorage.removeItem(name(key)));
    },
  };
}
