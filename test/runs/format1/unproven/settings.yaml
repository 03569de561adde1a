/**:
  ros__parameters: {episodes: 1000000, steps: 1000000, seed: 0, out: '', deploy: '', alternate: false,
    max_failures: auto, plant: gym, teacher: baseline, wind: 2009/1, env: '', failure: '', scales: auto,
    limits_low: '', limits_high: '', soft_low: '', soft_high: '', method: guided, gate: '', sigma: auto,
    theta: auto, k: 6.0, eta: 50000, history: 3, horizon: 120, max_step: 4.0, gamma: 0.95, alpha: 0.3,
    tolerance: 0.05, value_update: positive, use_decay: 1.0, newcomer_uses: 0.0, clone_episodes: 3, criterion: expected,
    risk_aversion: auto, tail: 0.1, return_floor: auto, variance_cap: auto, reuse: 1.0, reuse_decay: 0.95,
    ask_share: 0.25, teacher_confidence: 5.0, autonomy: 1.0, foresight: 10, fatal_reward: auto, poor_return: auto,
    controllability: 0.0, population: 6, mutation: 0.5, trials: auto, namespace: '', network: false, timeout_sec: 60.0,
    realtime: false, rate_hz: auto, deadline: 0.5, stop_command: '', use_sim_time: false, record: false,
    record_topics: '', recordings: ''}
