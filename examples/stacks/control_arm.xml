<!-- A six-joint arm of about 0.85 m reach, with 3 kg in its hand and friction in its gears. -->
<mujoco model="arm">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0" armature="0.5" damping="4" frictionloss="4"/>
    <geom type="capsule" size="0.05" contype="0" conaffinity="0"/>
    <default class="wrist">
      <joint armature="0.1" damping="1" frictionloss="0.6"/>
      <geom size="0.04" mass="1"/>
    </default>
  </default>
  <worldbody>
    <body pos="0 0 0.16">
      <joint name="shoulder_pan_joint" axis="0 0 1"/>
      <geom fromto="0 0 -0.1 0 0 0" mass="3.7"/>
      <body pos="0 0.13 0">
        <joint name="shoulder_lift_joint"/>
        <geom fromto="0 0 0 0.42 0 0" mass="8"/>
        <body pos="0.42 -0.12 0">
          <joint name="elbow_joint"/>
          <geom fromto="0 0 0 0.39 0 0" mass="2.3"/>
          <body pos="0.39 0 0" childclass="wrist">
            <joint name="wrist_1_joint"/>
            <geom fromto="0 0 0 0 0.1 0"/>
            <body pos="0 0.12 0">
              <joint name="wrist_2_joint" axis="0 0 1"/>
              <geom fromto="0 0 0 0 0 -0.1"/>
              <body pos="0 0 -0.1">
                <joint name="wrist_3_joint"/>
                <geom type="sphere" pos="0 0.1 0" size="0.06" mass="3.2"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
