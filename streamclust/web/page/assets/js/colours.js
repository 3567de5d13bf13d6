// The leading stories have a colour each, and keep it for as long as they lead.

export const COLOURS = 6; // as many as chart.css has
const colours = new Map();

export const colourOf = (id) => colours.get(id);
export const forgetColours = () => colours.clear();

/** Takes one story for each colour, at most. */
export function colourLeaders(leaders) {
  for (const id of colours.keys()) if (!leaders.some((story) => story.id === id)) colours.delete(id);
  const free = [...Array(COLOURS).keys()].filter((colour) => ![...colours.values()].includes(colour));
  for (const { id } of leaders) if (!colours.has(id)) colours.set(id, free.shift());
}
