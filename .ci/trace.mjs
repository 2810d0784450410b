// Usage: node trace.mjs TRACE PROCS NAME, for a trace of `faults blocking NAME`. `trace` runs it.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {analyzeEvents} from '@paulirish/trace_engine/analyze-trace.mjs';
import {Handlers} from '@paulirish/trace_engine';

const [file, procs, name] = process.argv.slice(2);
const {traceEvents} = JSON.parse(readFileSync(file, 'utf8'));
const {parsedTrace} = await analyzeEvents(traceEvents);
const tracks = Handlers.Threads.threadsInTrace(parsedTrace.data);

const processors = tracks.map(track => track.name).filter(name => name.startsWith('P')).sort();
assert.deepEqual(processors, Array.from({length: procs}, (_, index) => `P${index}`));

// The engine nests slices that overlap, or drops them. Each must stand alone.
const isSlice = event => event.ph === 'X';
const slices = tracks.flatMap(track => [...track.tree.roots].map(node => node.entry)).filter(isSlice);
assert.equal(slices.length, traceEvents.filter(isSlice).length);

const named = slices.filter(slice => slice.args.name === name);
assert.ok(named.every(slice => /faults\.rs:\d+$/.test(slice.name)));
assert.ok(named.reduce((sum, slice) => sum + slice.dur, 0) >= 20_000, 'the 20 ms poll is whole');

const kinds = new Set(tracks.flatMap(track => track.entries.map(event => event.cat)));
const expected = procs === '1' ? ['poll', 'park', 'hand-off', 'detached'] : ['poll', 'park'];
assert.deepEqual(expected.filter(kind => !kinds.has(kind)), []);
console.log(`${procs} P: ${slices.length} slices on ${tracks.length} tracks; ${[...kinds].sort()}`);
