/** The names that the bot and the reaction picker use. Any other is shown as it was typed. */
const EMOJI = new Map(
  Object.entries({
    mag: '🔍',
    eyes: '👀',
    '+1': '👍',
    white_check_mark: '✅',
    tada: '🎉',
    fire: '🔥',
    thinking_face: '🤔',
    rotating_light: '🚨',
    mega: '📣',
    busts_in_silhouette: '👥',
    jigsaw: '🧩',
    wrench: '🔧',
    checkered_flag: '🏁',
    clipboard: '📋',
    wastebasket: '🗑️',
    warning: '⚠️',
    x: '❌',
    bulb: '💡',
    rocket: '🚀',
    trophy: '🏆',
    dart: '🎯',
    memo: '📝',
    lock: '🔒',
    bell: '🔔',
    boom: '💥',
    bug: '🐛',
    package: '📦',
    game_die: '🎲',
    robot_face: '🤖',
    crown: '👑',
    chart_with_upwards_trend: '📈',
    hourglass_flowing_sand: '⏳',
    arrow_forward: '▶️',
    double_vertical_bar: '⏸️',
    black_square_for_stop: '⏹️',
    fast_forward: '⏩',
    rewind: '⏪',
    red_circle: '🔴',
    large_orange_circle: '🟠',
    large_green_circle: '🟢',
    first_place_medal: '🥇',
    second_place_medal: '🥈',
    third_place_medal: '🥉',
  }),
);

export const PICKER = [...EMOJI.keys()].slice(0, 15);

export function emoji(name: string): string {
  return EMOJI.get(name.split('::')[0]) ?? `:${name}:`;
}

export function withEmoji(text: string): string {
  return text.replace(/:([a-z_+][\w+-]*):/g, (_, name: string) => emoji(name));
}
