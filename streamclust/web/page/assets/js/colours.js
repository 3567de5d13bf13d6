// The leading stories have a colour each, and keep it for as long as they lead.

export const COLOURS = [0, 1, 2, 3, 4, 5];
const colours = new Map();

export const colourOf = (id) => colours.get(id);
export const forgetColours = () => colours.clear();

/** Colours the first stories, and returns those. */
export function colourLeaders(stories) {
  const leaders = stories.slice(0, COLOURS.length);
  for (const id of colours.keys()) if (!leaders.some((story) => story.id === id)) colours.delete(id);
  const free = COLOURS.filter((colour) => ![...colours.values()].includes(colour));
  for (const { id } of leaders) if (!colours.has(id)) colours.set(id, free.shift());
  return leaders;
}
