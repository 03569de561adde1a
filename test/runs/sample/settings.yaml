/**:
  ros__parameters:
    episodes: 9
    steps: 150
    seed: 0
    out: ''
    deploy: ''
    alternate: false
    max_failures: auto
    plant: helicopter
    teacher: baseline
    wind: 2009/1
    env: ''
    failure: ''
    scales: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    limits_low: [-5.0, -5.0, -5.0, -20.0, -20.0, -.inf, -12.566, -12.566, -12.566, -0.2588, -0.2588, -0.2588]
    limits_high: [5.0, 5.0, 5.0, 20.0, 20.0, .inf, 12.566, 12.566, 12.566, 0.2588, 0.2588, 0.2588]
    soft_low: [-3.5, -3.5, -3.5, -15.0, -15.0, -.inf, -3.0, -3.0, -3.0, -0.2, -0.14, -0.1]
    soft_high: [3.5, 3.5, 3.5, 15.0, 15.0, .inf, 3.0, 3.0, 3.0, 0.2, 0.14, 0.1]
    method: guided
    gate: ''
    sigma: 0.009
    theta: auto
    k: 12.0
    eta: 49735
    history: 3
    horizon: 120
    max_step: 4.0
    gamma: 0.95
    alpha: 0.3
    tolerance: 0.05
    value_update: positive
    use_decay: 1.0
    newcomer_uses: 0.0
    clone_episodes: 3
    criterion: expected
    risk_aversion: auto
    tail: 0.1
    return_floor: auto
    variance_cap: auto
    reuse: 1.0
    reuse_decay: 0.95
    ask_share: 0.25
    teacher_confidence: 5.0
    autonomy: 1.0
    foresight: 10
    fatal_reward: auto
    poor_return: auto
    controllability: 0.0
    population: 6
    mutation: 0.5
    trials: auto
    namespace: ''
    network: false
    timeout_sec: 60.0
    realtime: false
    rate_hz: auto
    deadline: 0.5
    stop_command: [0.0, 0.0, 0.0, 0.2327]
    use_sim_time: false
    record: true
    record_topics: ''
    recordings: ''
