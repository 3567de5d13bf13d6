"""Families of words that hint at what a post is for. None decides alone: a headline may name a loan."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.text.analyzer import Analyzer
from streamclust.text.vocabulary import Vocabulary

CUES = {
    "wares": """
        loan payday mortgage refinance insurance casino slots betting forex crypto bitcoin airdrop nft
        giveaway porn xxx sexy nude viagra pills diet horoscope replica torrent keygen cheats ringtone
        followers
        кредит кредитный кредитка кредитование автокредит займ заем микрозайм ипотека ипотечный вклад депозит
        рефинансирование наличными казино слоты букмекер форекс заработок порно секс знакомства интим
        похудение диета гороскоп торрент драйвер прошивка кряк ключ читы реферат диплом сериал рингтон
        подписчики накрутка
    """,
    "pitch": """
        download free online buy cheap apply calculator reviews discount coupon promo sale bonus click earn
        subscribe login instant guaranteed best claim win join order shop deals
        скачать бесплатно онлайн купить продам куплю заказать оформить взять получить заявка калькулятор
        расчет рассчитать отзывы недорого дешево цена скидка промокод распродажа бонус выиграй жми успей
        подписывайся условия инструкция настройка настроить подключить узнать смотреть бланк образец справка
        поручитель вакансии официальный сайт кабинет вход регистрация быстро срочно выгодно удобно
        способы оплатить перевести пополнить отключить выкуп продажа покупка закупка
    """,
    "listing": """
        street road avenue lane ltd llc address branch listed added catalogue directory
        улица проспект оао ооо адрес отделение филиал офис режим добавлен каталог
    """,
    "asking": "how where как где сколько какой можно ли куда",
    "speaker": "i me my myself я мне меня мной мой моя мои моего",
    "listener": "you your u вы вас вам ваш вашего ты тебя тебе твой",
    "greeting": "hello hi hey please здравствуйте привет добрый пожалуйста",
    "thanks": """
        thanks thank thx appreciate welcome glad congrats ok okay yes yep lol haha
        спасибо благодарим рады поздравляем ок да ага ахах
    """,
    "service": """
        we us our sorry apologies apologize dm inconvenience patience assist details
        мы нам наш извините извинения сожалеем сожалению жаль уточните напишите пришлите укажите обращайтесь
        обращение ожидание неудобства проверим поможем разберемся рекомендуем подскажем свяжемся надеемся лс
    """,
    "trouble": """
        down outage broken crashed error failed stuck lost delayed cancelled again why worst refund stolen out
        dead charged stranded ate working waiting hold missing declined slow frozen glitch awful terrible
        horrible unacceptable
        работает ловит грузится открывается отключили жду ужасный отстой говно достал бесит умер заблокировали
        задержали потеряли утечка сбой сломался упал лежит лег глючит тормозит завис недоступен пропал ошибка
        авария опять снова почему списали украли верните мошенники
    """,
    "denial": "not no never cannot не нет ни невозможно",
    "report": """
        says said announced reports plans million billion president chief court government minister police
        fire explosion earthquake quake flood storm warning killed injured rises falls cuts raises fined
        пожар взрыв землетрясение наводнение шторм предупреждение тревога погибли пострадали заявил сообщил
        объявил рассказал планирует намерен млн млрд глава президент директор компания суд правительство
        министр квартал
    """,
}

_SLOTS = 4096
_KNOWN = WeakKeyDictionary[Vocabulary, NDArray[np.int64]]()


def cues_for(analyzer: Analyzer) -> NDArray[np.int64]:
    """A hash table for `family_of`, whose lines are a term's key and its family."""
    if (cues := _KNOWN.get(analyzer.vocabulary)) is None:
        cues = _KNOWN[analyzer.vocabulary] = np.full((_SLOTS, 2), -1, np.int64)
        for family, words in enumerate(CUES.values()):
            for key in analyzer.words(words.split())[1]["key"].tolist():
                cues[_slot(key, cues)] = key, family
    return cues


@inner
def family_of(key: int, cues: NDArray[np.int64]) -> int:
    """Its number among `CUES`, or -1."""
    return int(cues[_slot(key, cues), 1])


@inner
def _slot(key: int, cues: NDArray[np.int64]) -> int:
    slot = (key >> 20) % _SLOTS
    while cues[slot, 1] >= 0 and cues[slot, 0] != key:
        slot = (slot + 1) % _SLOTS
    return slot
