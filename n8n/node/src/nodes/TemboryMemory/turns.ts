import type { Context } from "./context";
import { readRequest } from "./request";
import { Turn } from "./turn";

/** Keyed by an object that lives as long as the n8n execution, so that nothing outlives it. */
const executions = new WeakMap<object, Map<string, Turn>>();

/** The turn that the agent is working on, new or resumed. */
export async function currentTurn(context: Context, itemIndex: number): Promise<Turn> {
  const turns = turnsOfExecution(context);
  const request = readRequest(context, itemIndex);
  const runIndex = context.getWorkflowDataProxy(itemIndex).$thisRunIndex;
  const key = JSON.stringify([context.getNode().id, runIndex, request.shared]);
  const resumed = turns.get(key);
  if (resumed) {
    resumed.context = context;
    return resumed;
  }
  // In a loop, this load must see what a failed turn before it did.
  await finish(turns, (earlier) => earlier.hasEnded);
  const turn = new Turn(context, request, runIndex);
  turns.set(key, turn);
  return turn;
}

function turnsOfExecution(context: Context): Map<string, Turn> {
  const execution = context.getExecutionCancelSignal() ?? context.runExecutionData ?? context;
  const known = executions.get(execution);
  if (known) return known;
  const turns = new Map<string, Turn>();
  executions.set(execution, turns);
  context.onExecutionFinish?.(() => finish(turns, () => true));
  return turns;
}

async function finish(turns: Map<string, Turn>, isOver: (turn: Turn) => boolean): Promise<void> {
  for (const [key, turn] of turns) {
    if (!isOver(turn)) continue;
    turns.delete(key);
    await turn.finish();
  }
}
