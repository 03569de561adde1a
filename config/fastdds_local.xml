<?xml version="1.0" encoding="UTF-8"?>
<!-- For simulations. A discovery range of LOCALHOST still answers a machine that names this one
     among its static peers, as a robot may. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="prsrl_local" is_default_profile="true">
      <rtps>
        <builtin>
          <discovery_config>
            <ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
            <!-- Nodes that start together can miss each other's first five announcements, and
                 the next one comes 3 s later. -->
            <initialAnnouncements>
              <count>20</count>
              <period><sec>0</sec><nanosec>100000000</nanosec></period>
            </initialAnnouncements>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
