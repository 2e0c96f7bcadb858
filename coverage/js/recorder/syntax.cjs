// Flattens an ESTree program into sites: nodes that know their function and where code can be put before them.
"use strict";

/** @typedef {{ type: string, start: number, end: number, [key: string]: any }} Node */

/**
 * @typedef {object} Site
 * @property {Node} node
 * @property {Site} parent The program is its own parent.
 * @property {string} key The parent's field that holds the node.
 * @property {number} depth
 * @property {Scope} scope The innermost function around the node, or the program.
 * @property {Site | undefined} host The statement or arrow body that evaluates the node. Parameters and fields have none.
 * @property {"listed" | "bare" | "concise"} [slot] Set on hosts: in a list, a body without braces, or an arrow's expression.
 */

/**
 * @typedef {object} Scope
 * @property {Site} site
 * @property {Scope | undefined} outer
 * @property {Map<string, Site>} names What declares each name. Blocks share their function's names.
 */

/**
 * Lists every node, parents first.
 * @param {Node} program
 * @returns {Site[]}
 */
function sitesOf(program) {
  const root = /** @type {Site} */ ({ node: program, key: "", depth: 0 });
  root.parent = root;
  root.scope = { site: root, outer: undefined, names: new Map() };
  const sites = [root];

  /** @type {(parent: Site) => void} */
  const descend = (parent) => {
    const scope = isFunction(parent.node) ? { site: parent, outer: parent.scope, names: new Map() } : parent.scope;
    declare(parent, scope);
    /** @type {(node: Node | null, key: string) => void} */
    const visit = (node, key) => {
      if (typeof node?.type !== "string") return;
      const slot = slotOf(parent.node, key, node);
      /** @type {Site} */
      const site = { node, parent, key, depth: parent.depth + 1, scope, host: parent.host, slot };
      if (slot) site.host = site;
      else if (key === "params" || (key === "value" && !isFunction(node) && parent.parent.node.type === "ClassBody"))
        site.host = undefined;
      sites.push(site);
      descend(site);
    };
    for (const key in parent.node) {
      const value = parent.node[key];
      if (typeof value !== "object" || key === "comments") continue;
      if (Array.isArray(value)) for (const item of value) visit(item, key);
      else visit(value, key);
    }
  };
  descend(root);
  return sites;
}

/** @type {(parent: Node, key: string, node: Node) => Site["slot"]} */
function slotOf(parent, key, node) {
  switch (parent.type) {
    case "Program":
    case "BlockStatement":
    case "StaticBlock":
    case "SwitchCase":
      return (key === "body" || key === "consequent") && !node.directive ? "listed" : undefined;
    case "IfStatement":
    case "ForStatement":
    case "ForInStatement":
    case "ForOfStatement":
    case "WhileStatement":
    case "DoWhileStatement":
      return (key === "body" || key === "consequent" || key === "alternate") && node.type !== "BlockStatement"
        ? "bare"
        : undefined;
    case "ArrowFunctionExpression":
      return key === "body" && node.type !== "BlockStatement" ? "concise" : undefined;
    default:
      return undefined;
  }
}

/** @type {(site: Site, inner: Scope) => void} */
function declare(site, inner) {
  const { node } = site;
  /** @type {(pattern: Node | null, scope: Scope) => void} */
  const bind = (pattern, scope) => targetsOf(pattern).forEach((target) => scope.names.set(target.name, site));
  if (isFunction(node)) for (const parameter of node.params) bind(parameter, inner);
  if (node.type === "FunctionExpression") bind(node.id, inner);
  else if (node.type === "VariableDeclarator" || node.type === "FunctionDeclaration" || node.type === "ClassDeclaration")
    bind(node.id, site.scope);
  else if (node.type === "CatchClause") bind(node.param, site.scope);
  else if (site.parent.node.type === "ImportDeclaration") bind(node.local, site.scope);
}

/**
 * The identifiers and members that a pattern stores to.
 * @param {Node | null | undefined} pattern
 * @returns {Node[]}
 */
function targetsOf(pattern) {
  switch (pattern?.type) {
    case "Identifier":
    case "MemberExpression":
      return [pattern];
    case "ObjectPattern":
      return pattern.properties.flatMap((/** @type {Node} */ property) => targetsOf(property.value ?? property));
    case "ArrayPattern":
      return pattern.elements.flatMap(targetsOf);
    case "AssignmentPattern":
      return targetsOf(pattern.left);
    case "RestElement":
      return targetsOf(pattern.argument);
    default:
      return [];
  }
}

/** @type {(node: Node) => boolean} */
function isFunction({ type }) {
  return type === "ArrowFunctionExpression" || type === "FunctionExpression" || type === "FunctionDeclaration";
}

/**
 * The scope that declares a name; none for a global.
 * @type {(name: string, scope: Scope | undefined) => Scope | undefined}
 */
function scopeOf(name, scope) {
  while (scope && !scope.names.has(name)) scope = scope.outer;
  return scope;
}

/**
 * What a chain of members starts from: `a` in `a.b[c]`.
 * @type {(node: Node) => Node}
 */
function rootOf(node) {
  while (node.type === "MemberExpression" && !node.optional) node = node.object;
  return node;
}

/**
 * The name that a call is made by, also in the `(0, module.name)` form of compiled imports.
 * @type {(call: Node) => string}
 */
function calleeName({ callee }) {
  const target = callee.expressions?.at(-1) ?? callee;
  return (target.computed ? undefined : (target.property ?? target).name) ?? "";
}

module.exports = { sitesOf, targetsOf, isFunction, scopeOf, rootOf, calleeName };
