import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import type { Chapter } from '../../shared/live/chapters/chapter.ts';

export const chapters = load(readFileSync('services/page/chapters/chapters.yaml', 'utf8')) as Chapter[];
