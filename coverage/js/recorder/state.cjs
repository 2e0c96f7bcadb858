// Follows values that one test stores and a later one reads: singletons, caches and memoised results.
"use strict";

const { calleeName, isFunction, rootOf, scopeOf, targetsOf } = require("./syntax.cjs");

/** @typedef {import("./syntax.cjs").Node} Node */
/** @typedef {import("./syntax.cjs").Site} Site */
/** @typedef {import("./syntax.cjs").Scope} Scope */
/** @typedef {import("./edits.cjs").Edits} Edits */

/**
 * @typedef {object} Store
 * @property {Site} site The assignment or call.
 * @property {Node} target The variable or member that is assigned, or the object that is changed.
 * @property {"assign" | "method" | "define"} how
 */

const changingMethods = /^(set|add|push|unshift|splice|pop|shift|delete|clear|put|sort|reverse|fill)$/;
const definingCalls = /^(Object\.(assign|defineProperty|defineProperties|setPrototypeOf)|Reflect\.(set|defineProperty))$/;

/**
 * @param {string} code
 * @param {Site[]} sites
 * @param {Edits} edits
 * @param {string} name
 * @returns {string[]} The variables that the module must declare.
 */
function followState(code, sites, edits, name) {
  const api = `${name}m()`;
  const stores = sites.flatMap((site) => (site.host && site.scope.outer ? storesOf(site) : []));
  followMembers(code, sites, stores, edits, api);
  followUnseenReaders(stores, edits, api);
  followHandedFunctions(sites, edits, api);
  return followVariables(sites, [...stores, ...fixtureUses(sites)], edits, name);
}

/**
 * In a test file, any call on or with an object that tests share may change it for the next test.
 * @type {(sites: Site[]) => Store[]}
 */
function fixtureUses(sites) {
  const calls = sites.filter(({ node }) => node.type === "CallExpression");
  if (
    !calls.some(
      ({ node }) =>
        /^(test|it|describe)$/.test(calleeName(node)) &&
        typeof node.arguments[0]?.value === "string" &&
        node.arguments.length > 1,
    )
  )
    return [];
  return calls.flatMap((site) => {
    /** @type {Node[]} */
    const handled = [site.node.callee.object, ...(calleeName(site.node) === "expect" ? [] : site.node.arguments)];
    const fixtures = handled.filter((node, index) => node && isFixture((index === 0 ? rootOf(node) : node).name, site.scope));
    return site.host ? fixtures.map((target) => ({ site, target, how: "method" })) : [];
  });
}

/** @type {(name: string | undefined, scope: Scope) => boolean} */
function isFixture(name, scope) {
  const declarator = name === undefined ? undefined : scopeOf(name, scope)?.names.get(name);
  if (declarator?.node.type !== "VariableDeclarator" || declarator.parent.key === "left") return false;
  return !declarator.node.init || /^(New|Call|Await|Object|Array)Expression$/.test(declarator.node.init.type);
}

/** @type {(site: Site) => Store[]} */
function storesOf(site) {
  const { node } = site;
  if (node.type === "AssignmentExpression" || node.type === "UpdateExpression" || node.operator === "delete") {
    const targets = targetsOf(node.left ?? node.argument).filter((target) => !isReset(node, target));
    return targets.map((target) => ({ site, target, how: "assign" }));
  }
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return [];
  const method = calleeName(node);
  if (definingCalls.test(`${node.callee.object.name}.${method}`) && node.arguments[0])
    return [{ site, target: node.arguments[0], how: "define" }];
  return changingMethods.test(method) ? [{ site, target: node.callee.object, how: "method" }] : [];
}

/**
 * Emptying a member keeps nothing for a later test, and nor does placing a regular expression for its next match.
 * @type {(assignment: Node, target: Node) => boolean}
 */
function isReset({ operator, right }, target) {
  if (operator !== "=" || target.type !== "MemberExpression") return false;
  return target.property.name === "lastIndex" || (right.type === "Literal" && !right.regex && !right.value);
}

/**
 * A variable that an inner function changes gets a twin, which holds the test that changed it last.
 * @type {(sites: Site[], stores: Store[], edits: Edits, name: string) => string[]}
 */
function followVariables(sites, stores, edits, name) {
  /** @type {Map<Scope, Map<string, string>>} */
  const twins = new Map();
  /** @type {[Site, string][]} */
  const writes = [];
  /** @type {Set<Node>} Targets of a plain `x = ...`, which owes nothing to the old value. */
  const replaced = new Set();
  let count = 0;
  for (const { site, target } of stores) {
    const variable = rootOf(target).name;
    const scope = variable && scopeOf(variable, site.scope);
    if (!scope || scope === site.scope || inParameters(site) || importedFrom(variable, site.scope) !== undefined) continue;
    const names = twins.get(scope) ?? new Map();
    if (!names.has(variable)) twins.set(scope, names.set(variable, `${name}t${count++}`));
    writes.push([/** @type {Site} */ (site.host), names.get(variable)]);
    if (site.node.operator === "=" && (site === site.host || site.parent.node.type === "ExpressionStatement"))
      replaced.add(target);
  }

  for (const site of count > 0 ? sites : []) {
    const { node, key, parent, host } = site;
    if (
      node.type !== "Identifier" ||
      !host ||
      replaced.has(node) ||
      ((key === "property" || key === "key") && !parent.node.computed)
    )
      continue;
    const scope = scopeOf(node.name, site.scope);
    const twin = scope && scope !== site.scope && twins.get(scope)?.get(node.name);
    if (twin && host.scope === site.scope && !inParameters(site)) edits.lead(host, `${name}m().read(${twin})`);
  }
  for (const [host, twin] of writes) edits.lead(host, `${twin}=${name}m().writer()`);

  /** @type {string[]} */
  const topLevel = [];
  for (const [declaring, names] of twins) {
    let scope = declaring;
    while (scope.outer && (scope.site.node.body.type !== "BlockStatement" || inParameters(scope.site))) scope = scope.outer;
    if (scope.outer) edits.inside(scope.site, `var ${[...names.values()]};`, "");
    else topLevel.push(...names.values());
  }
  return topLevel;
}

/**
 * Code in a parameter list cannot see the variables of the function's body.
 * @type {(site: Site) => boolean}
 */
function inParameters(site) {
  while (site.depth > 0 && site.key !== "params") site = site.parent;
  return site.depth > 0;
}

/**
 * A member that is both stored to and looked at, as a lazy field is, is followed by the identity of its object.
 * @type {(code: string, sites: Site[], stores: Store[], edits: Edits, api: string) => void}
 */
function followMembers(code, sites, stores, edits, api) {
  /** @type {(member: Node, keyed: boolean) => string} A field goes by its name, and a table by its whole path. */
  const slotOf = (member, keyed) => (keyed ? `[${code.slice(member.object.start, member.object.end)}]` : member.property.name);
  /** @type {Map<string, { member: Node, site: Site }[]>} */
  const slots = new Map();
  for (const { site, target, how } of stores) {
    const member = how === "assign" ? target : site.node.callee;
    const keyed = how === "method" || member.computed;
    if (how === "define" || !isPath(member.object) || site.scope.site.parent.node.kind === "constructor") continue;
    if (how === "method" && !/^(set|add|put)$/.test(calleeName(site.node))) continue;
    const slot = slotOf(member, keyed);
    slots.set(slot, [...(slots.get(slot) ?? []), { member, site }]);
  }

  /** @type {Map<Node, [string, number]>} */
  const wraps = new Map();
  for (const site of slots.size > 0 ? sites : []) {
    const { node, key, parent } = site;
    if (node.type !== "MemberExpression" || !site.scope.outer || !isPath(node.object) || underNew(site)) continue;
    if (key === "left" && parent.node.operator === "=") continue;
    const lookup = key === "callee" && /^(get|has)$/.test(node.property.name);
    const stored = slots.get(slotOf(node, lookup || node.computed)) ?? [];
    // A value that is only passed along, as most fields are, decides nothing and is too costly to follow.
    const guard = lookup || isCondition(site) || (key === "init" && stored.some((store) => store.site.scope === site.scope));
    for (const store of guard ? stored : []) {
      if (store.site.scope !== site.scope && rootOf(store.member).type !== "ThisExpression") continue;
      wraps.set(store.member.object, ["stored", store.site.depth + 1.5]);
      if (!wraps.has(node.object)) wraps.set(node.object, ["consulted", site.depth + 0.5]);
    }
  }
  for (const [object, [operation, depth]] of wraps) edits.around(object, depth, `${api}.${operation}(`, ")");
}

/** @type {(node: Node | undefined) => boolean} */
function isPath(node) {
  return node !== undefined && /^(Identifier|ThisExpression)$/.test(rootOf(node).type);
}

/** @type {(site: Site) => boolean} */
function underNew(site) {
  while (site.key === "object") site = site.parent;
  return site.key === "callee" && site.parent.node.type === "NewExpression";
}

/** @type {(site: Site) => boolean} */
function isCondition({ key, parent }) {
  const { type, operator } = parent.node;
  if (key === "test") return type === "IfStatement" || type === "ConditionalExpression";
  if (key === "left" && /^(\?\?|\|\||&&)=?$/.test(operator)) return true;
  const passesOn =
    /^(!|typeof|[=!]==?|&&|\|\||\?\?)$/.test(operator) || type === "ChainExpression" || type === "AssignmentExpression";
  return passesOn && isCondition(parent);
}

/**
 * Some stores are read where no probe can see: in another module, or after a getter has replaced itself.
 * @type {(stores: Store[], edits: Edits, api: string) => void}
 */
function followUnseenReaders(stores, edits, api) {
  /** @type {Set<Site>} */
  const getters = new Set();
  for (const { site, target, how } of stores) {
    const fn = site.scope.site;
    const variable = rootOf(target).name;
    const foreign = variable && (!scopeOf(variable, site.scope) || importedFrom(variable, site.scope) !== undefined);
    const getter = fn.key === "value" && (fn.parent.node.kind === "get" || fn.parent.node.key.name === "get");
    if (foreign && how !== "method") edits.lead(/** @type {Site} */ (site.host), `${api}.share()`);
    else if (getter && fn.node.body.type === "BlockStatement" && (how === "define" || (how === "assign" && target.object)))
      getters.add(fn);
  }
  for (const fn of getters) edits.inside(fn, `${api}.open();try{`, `}finally{${api}.close()}`, 0.5);
}

/**
 * A package may keep what a function returns, as `memoize(build)` does, and so may a fixture that outlives its test.
 * @type {(sites: Site[], edits: Edits, api: string) => void}
 */
function followHandedFunctions(sites, edits, api) {
  for (const site of sites) {
    const { node, key, parent } = site;
    if (key !== "arguments" && key !== "elements") continue;
    if (!isFunction(node) && node.type !== "Identifier" && node.type !== "MemberExpression") continue;
    if (key === "elements" ? isLastingFixture(parent.node) : isKeptByPackage(parent))
      edits.around(node, site.depth, `${api}.kept(`, ")");
  }
}

/** @type {(list: Node) => boolean} */
function isLastingFixture({ elements }) {
  return (
    elements[1]?.properties?.some(
      (/** @type {Node} */ option) => option.key?.name === "scope" && option.value.value !== "test",
    ) ?? false
  );
}

/** @type {(call: Site) => boolean} */
function isKeptByPackage({ node, parent, scope }) {
  const member = parent.node.type === "AssignmentExpression" || parent.node.type === "PropertyDefinition";
  if ((scope.outer && !member) || parent.node.type === "ExpressionStatement") return false;
  const callee = rootOf(node.callee.expressions?.at(-1) ?? node.callee);
  const source = callee.name && importedFrom(callee.name, scope);
  return Boolean(source) && !/^(\.|node:|vitest$|@jest\/globals$)/.test(source);
}

/**
 * The module that a name comes from, by `import`, or by `require` or `await import` within any wrapping calls.
 * @type {(name: string, scope: Scope) => string | undefined}
 */
function importedFrom(name, scope) {
  const site = scopeOf(name, scope)?.names.get(name);
  if (site?.parent.node.type === "ImportDeclaration") return site.parent.node.source.value;
  for (let value = site?.node.init; value; value = value.object ?? value.argument ?? value.arguments?.[0]) {
    if (value.type === "ImportExpression" || value.callee?.name === "require")
      return (value.source ?? value.arguments[0])?.value ?? "";
  }
  return undefined;
}

module.exports = { followState };
