// Added to a MiniWoB++ page: begins one seeded episode, and reports its reward before the time penalty.
addEventListener("load", () => {
  const query = new URLSearchParams(location.search);
  const endEpisode = core.endEpisode;
  core.endEpisode = (reward, ...rest) => {
    // Synchronous, so that the reward has arrived before the action that earned it replies.
    const report = new XMLHttpRequest();
    report.open("POST", "/reward", false);
    report.send(JSON.stringify({ episode: query.get("episode"), reward }));
    endEpisode(reward, ...rest);
    core.cover_div.textContent = "The episode is over.";
    core.cover_div.onclick = null;
  };
  // The pages allow ten seconds, which would measure the provider's latency.
  core.EPISODE_MAX_TIME = 60 * 60 * 1000;
  Math.seedrandom(query.get("seed"));
  core.startEpisodeReal();
  document.getElementById("reward-display").style.display = "none";
});
