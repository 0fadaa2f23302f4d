// Keeps all timers in one queue behind one of the engine's. On its own, the engine holds a host handle for each timer,
// and runs those that are due in no fixed order. This is put at the top of its timeout.js, with the same interface.

import { hrtime_ns } from '__wasm_rquickjs_builtin/process_native';
import * as engineTimers from '__wasm_rquickjs_builtin/timeout_native';

const timeoutNative = (() => {
    /** By due time, and then by age. A cleared timer stays until it reaches the front. */
    const queue = [];
    const live = new Map();
    const unreferenced = new Set();
    let lastId = 0;
    let alarm;

    const now = () => Number(hrtime_ns()) / 1e6;

    function enqueue(id, delay) {
        const due = now() + delay;
        let low = 0;
        let high = queue.length;
        while (low < high) {
            const middle = (low + high) >> 1;
            if (queue[middle].due <= due) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        queue.splice(low, 0, { id, due });
        setAlarm();
    }

    function setAlarm() {
        while (queue.length > 0 && !live.has(queue[0].id)) {
            queue.shift();
        }
        if (queue.length === 0 || alarm?.due <= queue[0].due) {
            return;
        }
        if (alarm) {
            engineTimers.clear_schedule(alarm.id);
        }
        const { due } = queue[0];
        alarm = { due, id: engineTimers.schedule(ring, Math.max(0, Math.ceil(due - now())), false, []) };
    }

    /** Runs one timer, so that the engine settles promises before the next. */
    function ring() {
        alarm = undefined;
        const id = queue[0]?.due <= now() ? queue.shift().id : undefined;
        const timer = live.get(id);
        if (timer?.repeats) {
            enqueue(id, timer.delay);
        } else {
            clear(id);
        }
        setAlarm();
        timer?.callback(...timer.args);
    }

    function clear(id) {
        live.delete(id);
        unreferenced.delete(id);
    }

    return {
        schedule(callback, delay, repeats, args) {
            const id = ++lastId;
            live.set(id, { callback, delay, repeats, args });
            enqueue(id, delay);
            return id;
        },
        clear_schedule: clear,
        ref_schedule: (id) => unreferenced.delete(id),
        unref_schedule: (id) => live.has(id) && unreferenced.add(id),
        ref_timer_count: () => live.size - unreferenced.size,
    };
})();
