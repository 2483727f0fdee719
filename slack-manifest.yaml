# Paste this at https://api.slack.com/apps, under "Create New App", "From a manifest". See docs/slack-setup.md.
display_information:
  name: faultline
  description: Replays an incident and works out which service broke
  background_color: "#1f2937"
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: faultline
    always_online: true
  shortcuts:
    - name: Summarize this thread
      type: message
      callback_id: summarize
      description: Turn the thread into a postmortem
    - name: Mark for the postmortem
      type: message
      callback_id: mark
      description: Say that this is the cause, the fix or the all-clear
  slash_commands:
    - command: /faultline
      description: Replay an incident, or guess its culprit
      usage_hint: replay | game | rank | list | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:join
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - mpim:history
      - reactions:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
      - reaction_added
      - reaction_removed
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
