export const stillRight = {};
