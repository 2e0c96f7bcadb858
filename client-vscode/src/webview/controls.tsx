import type { ComponentChildren } from "preact";

/** A codicon. It is decoration: what it means is always given in words too. */
export function Icon({ name, tone = "" }: { name: string; tone?: string }) {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  return <span class={`codicon codicon-${name}${spin} ${tone}`} aria-hidden="true" />;
}

interface ButtonProps {
  look?: "primary" | "secondary" | "quiet" | "link";
  icon?: string;
  title?: string;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
  children: ComponentChildren;
}

export function Button({ look = "secondary", icon, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${look}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Pick<ButtonProps, "look" | "disabled" | "onClick"> {
  icon: string;
  label: string;
}

export function IconButton({ look = "quiet", icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" class={`button square ${look}`} title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

interface BannerProps {
  level: "info" | "warning" | "error";
  icon?: string;
  text: string;
  children?: ComponentChildren;
}

/** A message with the buttons that go with it. */
export function Banner({ level, icon = level, text, children }: BannerProps) {
  return (
    <div class={`banner ${level}`}>
      <Icon name={icon} tone={level} />
      <div class="banner-text">{withCode(text)}</div>
      <div class="buttons">{children}</div>
    </div>
  );
}

/** The server's messages put commands between backticks. */
export function withCode(text: string): ComponentChildren {
  return text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 === 1 ? <code key={i}>{part}</code> : part));
}
