// @ts-check
// CDP reloads only a whole tab.

expose({ reload: () => location.reload() });
